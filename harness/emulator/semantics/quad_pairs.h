// Volta's mma.m8n8k4 on f16: four products at once, each in the lanes 4q to 4q + 3 and the four
// that are 16 further (PTX ISA 9.7.14.5.1). From sm_80 on ptxas makes it of f32 arithmetic, as
// here.
#pragma once

#include "emulator/core/operation.h"

namespace twinptx::emulator::semantics::matrix {

struct QuadPairForm {
  bool a_by_rows = false;
  bool b_by_rows = false;
  bool c_is_f32 = false;  // or else f16, like the next
  bool d_is_f32 = false;
};

// `detail` is a QuadPairForm, and `list` holds the registers of D, A, B and C.
void run_quad_pairs(const Operation& operation, Word* frame, Mask mask);

}  // namespace twinptx::emulator::semantics::matrix
