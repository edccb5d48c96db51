// Flags in either spelling, made fit for one compiler.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/findings/optimization.h"
#include "toolchain/compiler.h"
#include "toolchain/flags/architectures.h"
#include "toolchain/flags/flag_parser.h"

namespace twinptx::toolchain {

struct Options {
  // For nvcc each is "--name" or "--name=value", with the value not yet escaped.
  Strings compiler;
  Strings ptxas;
  Strings ptxas_given;   // the part of `ptxas` that was asked for with -Xptxas or -Xcuda-ptxas
  Strings untranslated;  // left out, since this compiler has nothing like them
  std::vector<fs::path> include_folders;
  std::vector<fs::path> system_folders;
  std::map<std::string, std::string> ptx_archs;  // as ptx_architectures gives them
  Strings virtual_archs;                         // as virtual_architectures gives them
  Family written_for = Family::nvcc;
  bool relocatable = false;
};

// `written_for` is the compiler of the project's own build, whose defaults the flags rely on: nvcc
// optimises device code unasked, and clang accepts device lambdas unasked.
Options make_options(const Flags& flags, Family written_for, const Compiler& compiler);

// Whether ptxas fuses a `mul` with an `add` where the PTX leaves that open.
bool ptxas_contracts(const Options& options);

// Why these options leave device code unoptimised, if they do.
std::optional<findings::NoOptimization> missing_optimization(const Options& options, Family family);

}  // namespace twinptx::toolchain
