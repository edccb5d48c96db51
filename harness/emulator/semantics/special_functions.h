// The special function unit of an H200, bit for bit: SASS's MUFU. Each takes and gives the bits of
// a register.
#pragma once

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics::special {

// On f32.
U32 reciprocal(U32 a);
U32 root(U32 a);
U32 reciprocal_root(U32 a);
U32 power_of_two(U32 a);
U32 logarithm(U32 a);
U32 hyperbolic_tangent(U32 a);

// The angle is in whole turns.
U32 sine(U32 turns);
U32 cosine(U32 turns);

// On the upper word of an f64.
U32 reciprocal_upper(U32 a);
U32 reciprocal_root_upper(U32 a);

// On the low half of a register. The upper half of the result is 0.
U32 power_of_two_f16(U32 a);
U32 power_of_two_bf16(U32 a);
U32 hyperbolic_tangent_f16(U32 a);
U32 hyperbolic_tangent_bf16(U32 a);

}  // namespace twinptx::emulator::semantics::special
