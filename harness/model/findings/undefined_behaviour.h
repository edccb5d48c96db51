// Undefined behaviour in the user's source.
#pragma once

#include <cstdint>
#include <string>

#include "model/findings/emulation.h"
#include "support/text.h"

namespace twinptx::findings {

enum class CheckedOperation : std::uint8_t {
  addition,
  subtraction,
  product,
  negation,
  division,
  shift,
  subscript,
  conversion,
  load,
  assumption,
  unreachable,
  function_end,
};

struct CheckedOperand {
  std::string type;   // "int", or for a subscript "float[8]"
  unsigned bits = 0;  // 0 unless it is a number
  std::string value;  // empty if it is not known
};

// A check that clang has compiled in. A subscript's operands are the array and the index, and a
// conversion's are its value and its result.
struct FailedCheck {
  GpuThread thread;
  CheckedOperation operation = CheckedOperation::addition;
  CheckedOperand left;
  CheckedOperand right;
};
Sentences describe(const FailedCheck& check);
Cause cause_of(const FailedCheck& check);

// The kernel's results change under a flag that only gives a meaning to undefined code. The
// finding's cause and variables say which code.
struct ResultsDependOnFlag {
  std::string flag;
  bool is_placed = false;  // the finding stands at the likely cast or variable
  bool cures = false;      // with it, the variants agree
  Strings warnings;        // each as warning_text gives it
};
Sentences describe(const ResultsDependOnFlag& results, const Finding& finding);

// What no check or flag has shown, and a compiler has warned of.
struct WarnedOf {
  std::string warning;
};
Sentences describe(const WarnedOf& warned, const Finding& finding);

// "clang warns at k.cu:11: variable 'x' is ..."
std::string warning_text(std::string_view compiler, const Location& place, std::string_view text);

// "k.cu:11"
std::string brief_place(const Location& location);

}  // namespace twinptx::findings
