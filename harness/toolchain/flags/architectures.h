// The architectures that a command line asks for.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "toolchain/flags/flag_parser.h"

namespace twinptx::toolchain {

// Those that code is built for, as "sm_90a". "all" and "native" are left as they are.
Strings flag_architectures(const Flags& flags);

// "90" and "compute_90" mean "sm_90". Each is listed once.
Strings real_architectures(const Strings& names);

// For each of flag_architectures, the architecture of its PTX, which sets __CUDA_ARCH__. With
// arch=compute_80,code=sm_86, that of "sm_86" is "sm_80".
std::map<std::string, std::string> ptx_architectures(const Flags& flags);

// Those that the flags also give one of `built`, and that none of `built` is made from.
Strings passed_over_ptx(const Flags& flags, const Strings& built);

// All that PTX is made for, which __CUDA_ARCH_LIST__ holds.
Strings virtual_architectures(const Flags& flags);

// The one of `archs` whose code the driver would load on `gpu`.
std::optional<std::string> best_for_gpu(const Strings& archs, std::string_view gpu);

// The value of __CUDA_ARCH__: 900 for "sm_90a", and 0 for "native".
int cuda_arch_value(std::string_view arch);

}  // namespace twinptx::toolchain
