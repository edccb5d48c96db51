#include "toolchain/compiler.h"

#include <cassert>
#include <set>

#include "support/shell_words.h"
#include "toolchain/cache/installation.h"
#include "toolchain/resources.h"

namespace twinptx::toolchain {
namespace {

// Older ones know no sm_90, and none of the CUDA 12 toolkits.
constexpr int oldest_clang = 17;
constexpr int first_clang_for_cuda_13 = 22;

// `plan` is what --dryrun printed.
Toolkit toolkit_of(const fs::path& nvcc, Version version, std::string_view plan) {
  const auto setting = [&](std::string_view name) {
    const auto value = trim(before(after(plan, fmt::format("#$ {}=", name)), "\n"));
    if (value.empty()) {
      throw Error("{} does not say where its toolkit is", nvcc)
          .hint("call the nvcc in the toolkit's own bin folder");
    }
    return real_path(value);
  };
  return {setting("_HERE_"), setting("TOP"), version};
}

Strings ptxas_flags_in(std::string_view plan) {
  auto words = split_command(before(after(plan, "#$ ptxas "), "\n"));
  std::erase_if(words, [](const std::string& word) {
    return word.starts_with("-arch=") || word.ends_with(".ptx") || word.ends_with(".cubin") ||
           is_one_of(word, {"-m64", "-o", "--generate-line-info"});
  });
  return words;
}

// It may be a wrapper script, so it is asked where it lives and what it would run.
Compiler identify_nvcc(const fs::path& nvcc, Version version, const std::string& identity,
                       Runner& runner) {
  const auto plan = ask_compiler(nvcc, {"--dryrun", "-c", "-x", "cu", "/dev/null"}, runner);
  return {.family = Family::nvcc,
          .program = nvcc,
          .version = version,
          .toolkit = toolkit_of(nvcc, version, plan),
          .identity = identity,
          .own_ptxas_flags = ptxas_flags_in(plan)};
}

Compiler identify(fs::path program, Runner& runner) {
  // Through a link in another folder, nvcc does not find its nvcc.profile.
  if (real_path(program).filename() == "nvcc") {
    program = real_path(program);
  }
  const auto text = ask_compiler(program, {"--version"}, runner);
  const auto identity = text + driver_fingerprint(program, runner.cache());
  if (contains(text, "Cuda compilation tools")) {
    return identify_nvcc(program, parse_version(after(text, ", V")), identity, runner);
  }
  if (contains(text, "clang version ")) {
    const auto headers = ask_compiler(program, {"-print-resource-dir"}, runner);
    return {Family::clang,
            program,
            parse_version(after(text, "clang version ")),
            {},
            real_path(trim(headers)),
            identity};
  }
  throw Error("{} is neither nvcc nor clang; --version printed: {}", program, before(text, "\n"));
}

// Places where set-up or the build found tools. They come last, so that adding a compiler for the
// matrix does not change the default.
std::vector<fs::path> fallback_folders() {
  std::vector<fs::path> folders{build_toolkit_folder()};
  for (const auto& prefix : list_folder(toolchains_folder())) {
    folders.push_back(prefix / "bin");
  }
  return folders;
}

std::vector<fs::path> nvcc_programs() {
  auto folders = path_folders();
  for (const auto* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment_value(variable); !root.empty()) {
      folders.push_back(fs::path(root) / "bin");
    }
  }
  folders.emplace_back("/usr/local/cuda/bin");
  append(folders, fallback_folders());
  for (const auto& folder : list_folder("/usr/local")) {
    if (folder.filename().string().starts_with("cuda-")) {
      folders.push_back(folder / "bin");
    }
  }
  std::vector<fs::path> programs;
  for (const auto& folder : folders) {
    if (const auto program = find_program("nvcc", {folder})) {
      programs.push_back(*program);
    }
  }
  return programs;
}

// Those on PATH with a version in their name, newest first; the plain one; set-up's.
std::vector<fs::path> clang_programs() {
  constexpr int newest_sought = 40;
  std::vector<fs::path> programs;
  const auto add = [&](const std::string& name, const std::vector<fs::path>& folders) {
    if (const auto program = find_program(name, folders)) {
      programs.push_back(*program);
    }
  };
  const auto path = path_folders();
  for (int major = newest_sought; major >= oldest_clang; --major) {
    add(fmt::format("clang++-{}", major), path);
  }
  add("clang++", path);
  for (const auto& folder : fallback_folders()) {
    add("clang++", {folder});
  }
  return programs;
}

// Visits each working compiler, the preferred ones first, until `visit` returns true. One that does
// not work is an error only if no other would do.
template <class Visit>
std::optional<Compiler> first_compiler(Family family, Runner& runner, const Visit& visit) {
  std::set<fs::path> seen;
  std::optional<Error> broken;
  const auto programs = family == Family::nvcc ? nvcc_programs() : clang_programs();
  for (const auto& program : programs) {
    try {
      if (seen.insert(real_path(program)).second) {
        if (auto compiler = identify(program, runner);
            compiler.family == family && visit(compiler)) {
          return compiler;
        }
      }
    } catch (const Error& error) {
      broken = broken.value_or(error);
    }
    // A broken first choice is reported: quietly using another compiler would hide it.
    if (broken && seen.size() == 1) {
      throw Error(*broken);
    }
  }
  return std::nullopt;
}

bool has_version(const Compiler& compiler, std::string_view wanted) {
  return wanted.empty() || (compiler.version.text() + ".").starts_with(fmt::format("{}.", wanted));
}

// "clang++-19" gives clang and "19".
std::optional<std::pair<Family, std::string_view>> parse_family(std::string_view spec) {
  const auto name = before(spec, "-");
  const auto version = after(spec, "-");
  if (!is_one_of(name, {"nvcc", "clang", "clang++"}) ||
      version.find_first_not_of("0123456789.") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::pair(name == "nvcc" ? Family::nvcc : Family::clang, version);
}

std::optional<Compiler> locate(const std::string& spec, Runner& runner) {
  if (const auto family = parse_family(spec)) {
    const auto matches = [&](const Compiler& compiler) {
      return has_version(compiler, family->second);
    };
    auto found = first_compiler(family->first, runner, [&](const Compiler& compiler) {
      return matches(compiler) &&
             (compiler.family == Family::nvcc || compiler.version.major >= oldest_clang);
    });
    if (!found) {
      found = first_compiler(family->first, runner, matches);
    }
    if (found) {
      return found;
    }
  }
  const auto folders = contains(spec, "/") ? std::vector<fs::path>{""} : path_folders();
  if (const auto program = find_program(spec, folders)) {
    return identify(*program, runner);
  }
  return std::nullopt;
}

}  // namespace

Version parse_version(std::string_view text) {
  const auto number = [](std::string_view digits) {
    return leading_integer<int>(digits).value_or(0);
  };
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return {number(text), number(after(text, ".")), number(after(after(text, "."), "."))};
}

fs::path Toolkit::library_folder() const {
  return root / (is_folder(root / "lib64") ? "lib64" : "lib");
}

std::string Compiler::label() const {
  return fmt::format("{}-{}.{}", name_of(family), version.major, version.minor);
}

std::vector<Compiler> installed_compilers(Family family, Runner& runner) {
  std::vector<Compiler> compilers;
  first_compiler(family, runner, [&](const Compiler& compiler) {
    compilers.push_back(compiler);
    return false;
  });
  return compilers;
}

Compiler with_toolkit(Compiler clang, std::string_view cuda_version, Runner& runner) {
  assert(clang.family == Family::clang);
  if (clang.version.major < oldest_clang) {
    throw Error("clang {} ({}) is too old for CUDA 12 and 13", clang.version.text(), clang.program)
        .hint("install clang 22 with scripts/setup");
  }
  std::optional<Version> too_new;
  const auto nvcc = first_compiler(Family::nvcc, runner, [&](const Compiler& candidate) {
    if (!has_version(candidate, cuda_version)) {
      return false;
    }
    const bool usable =
        candidate.version.major < 13 || clang.version.major >= first_clang_for_cuda_13;
    if (!usable) {
      too_new = candidate.version;
    }
    return usable;
  });
  if (!nvcc && too_new) {
    throw Error("clang {} is too old for CUDA {}: it needs a CUDA 12 toolkit", clang.version.text(),
                too_new->text())
        .hint("use clang 22 or newer, or add CUDA 12.6 with scripts/setup --matrix");
  }
  if (!nvcc) {
    throw Error("clang needs a CUDA toolkit{}{}, and none was found",
                cuda_version.empty() ? "" : " of version ", cuda_version)
        .hint("put its nvcc on PATH, or run scripts/setup");
  }
  clang.toolkit = nvcc->toolkit;
  return clang;
}

Compiler find_compiler(const std::string& spec, Runner& runner) {
  const auto at = spec.rfind('@');
  const bool names_cuda =
      at != std::string::npos && spec.find_first_not_of("0123456789.", at + 1) == std::string::npos;
  const auto name = names_cuda ? spec.substr(0, at) : spec;
  const auto compiler = locate(name, runner);
  if (!compiler) {
    throw Error("the compiler {} was not found", name)
        .hint(
            "`twinptx doctor` lists what is installed; scripts/setup --matrix adds more versions");
  }
  if (compiler->family == Family::nvcc && names_cuda) {
    throw Error("{}: nvcc has its own toolkit", spec).hint("write nvcc-" + spec.substr(at + 1));
  }
  if (compiler->family == Family::nvcc) {
    return *compiler;
  }
  const auto cuda_version = names_cuda ? spec.substr(at + 1) : "";
  return with_toolkit(*compiler, cuda_version, runner);
}

std::optional<fs::path> find_tool(const std::string& name, const Toolkit* toolkit) {
  auto folders = path_folders();
  if (toolkit != nullptr) {
    folders.insert(folders.begin(), toolkit->bin);
  }
  // set-up's own copy is of the current CUDA; one from an older toolkit cannot read its cubins.
  folders.push_back(toolchains_folder() / "cuda-tools/bin");
  append(folders, fallback_folders());
  return find_program(name, folders);
}

}  // namespace twinptx::toolchain
