// How a tensor core adds products. The ISA leaves the order and the rounding open; this is what an
// H200 does, and other generations keep fewer bits.
#pragma once

#include <span>

#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics {

// A number as the adder sees it: a subnormal keeps the exponent of the smallest normal number.
struct Factor {
  float significand = 0;  // with its sign, and below 2; or an infinity or a NaN
  int exponent = 0;
};

Factor factor_of(Format format, U64 bits);

// c plus the products of a and b, in one step with one rounding. There are 4, 8 or 16 of them.
U64 fused_dot_product(std::span<const Factor> a, std::span<const Factor> b, Factor c,
                      Format result);

}  // namespace twinptx::emulator::semantics
