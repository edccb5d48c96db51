// f16 and bf16 arithmetic, alone or in pairs (PTX ISA 9.7.4).
#pragma once

#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics {

struct HalfForm {
  enum class Kind : U8 { add, sub, mul, fma, neg, abs, min, max, tanh, ex2 };
  Kind kind = Kind::add;
  Format format;
  bool pair : 1 = false;
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool keep_nan : 1 = false;
  bool xorsign : 1 = false;
};

// Operands that the kind does not have are ignored.
U32 half_arithmetic(U32 a, U32 b, U32 c, const HalfForm& form);

}  // namespace twinptx::emulator::semantics
