#include "toolchain/nvcc_macros.h"

#include <algorithm>

#include "toolchain/resources.h"

namespace twinptx::toolchain {
namespace {

constexpr std::string_view identity_macro = "__NVCC__";

struct NvccMacro {
  std::string_view name;
  std::optional<int> value;  // none if it would be untrue of clang's build
  bool is_version = false;
};

// What `nvcc --dryrun` shows, less what clang or the job's architectures define already.
std::vector<NvccMacro> nvcc_macros(const Job& job) {
  const auto& version = job.compiler.toolkit.version;
  std::optional<int> relocatable;
  if (job.options.relocatable) {
    relocatable = 1;
  }
  std::optional<int> atomic_builtins;
  if (version >= Version{12, 8}) {
    atomic_builtins = 1;
  }
  return {{"__CUDACC_VER_MAJOR__", version.major, true},
          {"__CUDACC_VER_MINOR__", version.minor, true},
          {"__CUDACC_VER_BUILD__", version.patch, true},
          {"__CUDA_API_VER_MAJOR__", version.major, true},
          {"__CUDA_API_VER_MINOR__", version.minor, true},
          {"__CUDACC_RDC__", relocatable},
          {"__CUDACC_DEVICE_ATOMIC_BUILTINS__", atomic_builtins},
          // clang always accepts what these two stand for.
          {"__CUDACC_EXTENDED_LAMBDA__", 1},
          {"__CUDACC_RELAXED_CONSTEXPR__", 1},
          {"__NVCC_DIAG_PRAGMA_SUPPORT__", 1},
          {"__CUDACC_DEBUG__", std::nullopt},
          {"__CUDACC_EWP__", std::nullopt},
          {identity_macro, 1}};
}

}  // namespace

bool contains_identifier(std::string_view text, std::string_view name) {
  for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const auto end = at + name.size();
    const bool starts_word = at == 0 || !is_word(text[at - 1]);
    const bool ends_word = end == text.size() || !is_word(text[end]);
    if (starts_word && ends_word) {
      return true;
    }
  }
  return false;
}

Strings macros_named_in(const std::vector<fs::path>& files, const Job& job) {
  std::string text;
  for (const auto& file : files) {
    text += read_file(file) + "\n";
  }
  Strings names;
  for (const auto& macro : nvcc_macros(job)) {
    if (contains_identifier(text, macro.name)) {
      names.emplace_back(macro.name);
    }
  }
  return names;
}

// The versions go together, since the toolkit's headers read them too. Of the others, only those
// that are named are defined.
MacroStep macro_step(const Strings& named, bool poses_as_nvcc, const Job& job) {
  MacroStep step;
  for (const auto& macro : nvcc_macros(job)) {
    const bool is_identity = macro.name == identity_macro;
    if (!macro.value || (is_identity && !poses_as_nvcc)) {
      continue;
    }
    const bool is_named = is_in(macro.name, named);
    const auto definition = fmt::format("{}={}", macro.name, *macro.value);
    if (is_named) {
      step.definitions.push_back(definition);
    }
    if (is_named && is_identity) {
      append(step.arguments, {"-include", compat_folder() / "nvcc_identity.cuh"});
    } else if (is_named || macro.is_version) {
      step.arguments.push_back("-D" + definition);
    }
  }
  return step;
}

Strings undefined_version_macros(const Job& job, const Compiled& compiled) {
  if (job.compiler.family != Family::clang || !compiled.portability.macros.empty()) {
    return {};
  }
  const auto system = system_folders(job);
  auto files = compiled.dependencies;
  std::erase_if(files, [&](const fs::path& file) {
    return std::ranges::any_of(system, [&](const std::string& folder) {
      return path_within(file.lexically_normal(), folder).has_value();
    });
  });
  const auto named = macros_named_in(files, job);
  Strings versions;
  for (const auto& macro : nvcc_macros(job)) {
    if (macro.is_version && is_in(macro.name, named)) {
      versions.emplace_back(macro.name);
    }
  }
  return versions;
}

}  // namespace twinptx::toolchain
