// Reads the errors and warnings that clang, nvcc and ptxas print:
//
//   k.cu:12:3: warning: variable 'x' is uninitialized when used here [-Wuninitialized]
//   k.cu:9:8: note: initialize the variable 'x' to silence this warning
//   k.cu(12): warning #549-D: variable "x" is used before its value is set
//   ptxas k.ptx, line 23; error   : Duplicate definition of label 'top'
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"

namespace twinptx::toolchain {

struct Diagnostic {
  bool is_error = false;
  Location location;  // none for one of ptxas
  std::string text;
  std::string option;  // "-Wuninitialized", or nvcc's "#549-D"
  std::vector<Diagnostic> notes;
};

// Those that name no place, other than ptxas's, are left out.
std::vector<Diagnostic> parse_diagnostics(std::string_view messages);

// If the messages are those of a compiler that crashed: what it was doing, as far as it says.
std::optional<Diagnostic> find_crash(std::string_view messages);

// Of a crash, only the lines that say what the compiler was working on are kept.
std::string without_stack_dump(std::string_view messages);

}  // namespace twinptx::toolchain
