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

inline constexpr int exponent_of_zero = -1000;  // it takes no part in the alignment
inline constexpr int exponent_beyond_finite = 10000;

Factor factor_of(Format format, U64 bits);

struct Adder {
  int kept_bits = 25;                  // of each term, below the largest exponent
  unsigned result_fraction_bits = 23;  // of an f32
};

// 8-bit floats have a narrower one.
inline Adder adder_for(unsigned factor_bits) { return factor_bits == 8 ? Adder{13, 13} : Adder{}; }

// Terms are aligned to no lower exponent.
inline int least_alignment(Format result) { return result == f16_format ? -21 : -133; }

inline constexpr std::size_t longest_dot_product = 32;

// c plus the products of a and b, in one step with one rounding. They are a multiple of 4.
U64 fused_dot_product(std::span<const Factor> a, std::span<const Factor> b, Factor c, Format result,
                      Adder adder = {});

}  // namespace twinptx::emulator::semantics
