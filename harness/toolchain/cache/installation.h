// What tells one installation of a tool from another, wherever and whenever it was installed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "toolchain/runner.h"

namespace twinptx::toolchain {

// The folder above a program's own, behind any links.
fs::path install_prefix(const fs::path& program);

// The hashes of a compiler's driver, and of the libraries and the settings that belong to it.
std::string driver_fingerprint(const fs::path& program, Cache& cache);

// A file of clang's options, and those that it includes.
std::vector<fs::path> config_file_with_includes(const fs::path& file);

// Everything that a compiler prints for these arguments. It is remembered, unless the program is a
// wrapper, which may start another compiler tomorrow.
std::string ask_compiler(const fs::path& program, const Strings& arguments, Runner& runner);

// Of the g++ or gcc that preprocesses for nvcc, or that links.
std::string host_compiler_fingerprint(const fs::path& program, Runner& runner);

}  // namespace twinptx::toolchain
