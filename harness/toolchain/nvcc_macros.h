// The macros that nvcc predefines and clang does not, and which of them a source names.
#pragma once

#include "toolchain/compile.h"

namespace twinptx::toolchain {

// Whether `name` stands in the text, and not only as a part of a longer name.
bool contains_identifier(std::string_view text, std::string_view name);

// The names of those that the files hold.
Strings macros_named_in(const std::vector<fs::path>& files, const Job& job);

struct MacroStep {
  Strings arguments;
  Strings definitions;  // "NAME=VALUE", of those that the user's files name
};

// What makes clang define those of `named` that can be had. __NVCC__ takes `poses_as_nvcc`.
MacroStep macro_step(const Strings& named, bool poses_as_nvcc, const Job& job);

// The macros for nvcc's version that the user's own files name, and that this build lacked.
Strings undefined_version_macros(const Job& job, const Compiled& compiled);

}  // namespace twinptx::toolchain
