// Links objects from compile_object into one variant's test binary.
#pragma once

#include <string>
#include <vector>

#include "toolchain/compiler.h"
#include "toolchain/flags/flag_parser.h"

namespace twinptx::toolchain {

struct LinkJob {
  std::string variant;  // recorded in the binary, with the compiler and its version
  Compiler compiler;
  std::vector<fs::path> objects;  // libraries may be among them
  Flags flags;                    // those about linking are used
  Strings device_link_archs;      // empty unless the objects hold relocatable device code
  bool is_cached = false;         // needs that `objects` are plain objects, and no libraries
};

// Adds the testkit, GoogleTest with its main() unless an object has one, and the shared CUDA
// runtime of the compiler's toolkit.
void link_test_binary(const LinkJob& job, const fs::path& output, Runner& runner);

}  // namespace twinptx::toolchain
