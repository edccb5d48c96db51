#include "toolchain/target_arguments.h"

#include <set>

namespace twinptx::toolchain {
namespace {

// Before it, clang knows neither sm_100f and its kin nor their macros.
constexpr int first_clang_with_families = 23;
constexpr Version first_cuda_with_families{12, 9};

std::string ptx_architecture(const Job& job, const std::string& arch) {
  const auto found = job.options.ptx_archs.find(arch);
  return found == job.options.ptx_archs.end() ? arch : found->second;
}

// The values of __CUDA_ARCH_LIST__: those of the user's build, if the job is a part of that.
std::set<int> architecture_list(const Job& job) {
  std::set<int> own;
  for (const auto& arch : job.archs) {
    own.insert(cuda_arch_value(ptx_architecture(job, arch)));
  }
  std::set<int> all;
  for (const auto& arch : job.options.virtual_archs) {
    all.insert(cuda_arch_value(arch));
  }
  all.erase(0);
  return std::ranges::includes(all, own) ? all : own;
}

bool needs_stand_in(const Job& job, const std::string& ptx) {
  return job.compiler.family == Family::clang && ptx.ends_with('f') &&
         job.compiler.version.major < first_clang_with_families;
}

// sm_100a has all the instructions of sm_100f, but an object for it does not run on sm_103.
std::string clang_architecture(const Job& job, const std::string& arch, Goal goal) {
  auto ptx = ptx_architecture(job, arch);
  if (needs_stand_in(job, ptx)) {
    ptx.pop_back();
    if (goal != Goal::object || cuda_arch_value(ptx) == cuda_arch_value(arch)) {
      ptx += 'a';
    }
  }
  return ptx;
}

// What nvcc defines for `ptx`, where clang does not.
Strings feature_macros(const Job& job, const std::string& ptx) {
  const int value = cuda_arch_value(ptx);
  const auto family = fmt::format("-D__CUDA_ARCH_FAMILY_SPECIFIC__={}", value);
  if (needs_stand_in(job, ptx)) {
    return {family, fmt::format("-U__CUDA_ARCH_FEAT_SM{}_ALL", value / 10)};
  }
  if (ptx.ends_with('a') && job.options.written_for == Family::nvcc &&
      job.compiler.version.major < first_clang_with_families &&
      job.compiler.toolkit.version >= first_cuda_with_families) {
    return {family, fmt::format("-D__CUDA_ARCH_SPECIFIC__={}", value)};
  }
  return {};
}

// clang 22 asks for PTX 8.8, and then crashes on the architectures that came with 9.0.
bool needs_ptx_90(const Job& job, const std::string& ptx) {
  return job.compiler.version.major == 22 && is_in(cuda_arch_value(ptx), std::array{880, 1100});
}

}  // namespace

Strings nvcc_target_arguments(const Job& job, Goal goal) {
  Strings arguments;
  for (const auto& arch : job.archs) {
    const auto ptx = require_plain_word(ptx_architecture(job, arch));
    if (goal == Goal::object) {
      arguments.push_back(fmt::format("-gencode=arch=compute_{0},code=[{1},compute_{0}]",
                                      after(ptx, "_"), require_plain_word(arch)));
    } else {
      arguments.push_back("-arch=" + ptx);
    }
  }
  if (const auto list = architecture_list(job); list.size() > 1) {
    arguments.push_back("-Xcompiler=-U__CUDA_ARCH_LIST__,-D__CUDA_ARCH_LIST__=" +
                        join(list, "\\,"));
  }
  return arguments;
}

Strings clang_target_arguments(const Job& job, Goal goal) {
  Strings arguments;
  for (const auto& arch : job.archs) {
    const auto ptx = ptx_architecture(job, arch);
    const auto built = clang_architecture(job, arch, goal);
    add_unique(arguments, "--cuda-gpu-arch=" + built);
    for (const auto& macro : feature_macros(job, ptx)) {
      append(arguments, {"-Xarch_" + built, macro});
    }
    if (needs_ptx_90(job, ptx)) {
      add_unique(arguments, "--cuda-feature=+ptx90");
    }
  }
  // clang 19 has no such macro of its own.
  const auto list = architecture_list(job);
  if (list.size() > 1 || job.options.written_for == Family::nvcc) {
    append(arguments, {"-U__CUDA_ARCH_LIST__", "-D__CUDA_ARCH_LIST__=" + join(list, ",")});
  }
  return arguments;
}

std::string with_asked_target(std::string ptx, const Job& job) {
  const auto& arch = job.archs.at(0);
  const auto asked = ptx_architecture(job, arch);
  if (!needs_stand_in(job, asked)) {
    return ptx;
  }
  return replace_all(ptx, "\n.target " + clang_architecture(job, arch, Goal::ptx),
                     "\n.target " + asked);
}

}  // namespace twinptx::toolchain
