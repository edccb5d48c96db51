// The compilers and CUDA toolkits on this machine, and which go together.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "model/platform.h"
#include "toolchain/runner.h"

namespace twinptx::toolchain {

struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  auto operator<=>(const Version&) const = default;
  [[nodiscard]] std::string text() const { return fmt::format("{}.{}.{}", major, minor, patch); }
};

// "13.0.88", or a shorter form, followed by anything.
Version parse_version(std::string_view text);

struct Toolkit {
  fs::path bin;   // nvcc, ptxas, fatbinary and nvlink
  fs::path root;  // include, lib and nvvm
  Version version;

  [[nodiscard]] fs::path library_folder() const;
};

// Of a compiler that was found, so never `none`.
using Family = CompilerFamily;

struct Compiler {
  Family family = Family::nvcc;
  fs::path program;
  Version version;
  Toolkit toolkit;
  fs::path own_headers;     // clang's resource folder
  std::string identity;     // all that --version prints, and the driver's fingerprint
  Strings own_ptxas_flags;  // that nvcc.profile or a wrapper script adds to every compile

  // "clang-22.1"
  [[nodiscard]] std::string label() const;
};

// `spec` is a family ("clang"), a family and version ("nvcc-12.6", "clang++-19") or a program.
// "clang-22@12.6" also names the CUDA version.
Compiler find_compiler(const std::string& spec, Runner& runner);

// Every compiler that was found, the preferred ones first. A clang has no toolkit yet.
std::vector<Compiler> installed_compilers(Family family, Runner& runner);
// Gives a clang the preferred toolkit that it can use, or throws why there is none.
Compiler with_toolkit(Compiler clang, std::string_view cuda_version, Runner& runner);

// A helper such as nvdisasm: in the toolkit, on PATH, or where set-up put it.
std::optional<fs::path> find_tool(const std::string& name, const Toolkit* toolkit);

}  // namespace twinptx::toolchain
