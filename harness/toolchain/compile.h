// Runs nvcc or clang on one source. Results are cached.
#pragma once

#include <string>
#include <vector>

#include "toolchain/compiler.h"
#include "toolchain/flags/options.h"

namespace twinptx::toolchain {

struct Job {
  fs::path source;  // absolute
  Compiler compiler;
  Options options;
  Strings archs;  // several only for an object
  // The output outlives the run, so it names its sources in full. It is not found in the cache once
  // the checkout has moved.
  bool keeps_paths = false;
};

// What clang needed beyond a real clang build. Empty if it needed nothing.
struct Portability {
  std::string errors;  // its own, without the compatibility header
  Strings macros;      // "NAME=VALUE" of those of nvcc that had to be defined as well
};

struct Compiled {
  std::string output;
  std::string messages;
  Portability portability;
  std::vector<fs::path> dependencies;
};

// Optimised PTX with line information, which changes none of its instructions.
Compiled compile_ptx(const Job& job, Runner& runner);
// PTX with DWARF, and clang's frame layout in `messages`. Its code is not the user's.
Compiled compile_debug_ptx(const Job& job, Runner& runner);
// A host object with SASS and PTX. Its host code and its PTX have line information.
Compiled compile_object(const Job& job, Runner& runner);
// What the compiler says of the device code, with its warnings about undefined behaviour on.
std::string compile_warnings(const Job& job, Runner& runner);

// Whether a compile failed because the compiler did not find a header.
bool lacks_header(const Error& error);

// The folders of headers that are not the user's.
Strings system_folders(const Job& job);

}  // namespace twinptx::toolchain
