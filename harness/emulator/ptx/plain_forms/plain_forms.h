// Rewrites what only hand-written PTX has into the forms that compilers write, so that the decoder
// and its analyses need know no others.
//
//   .reg .v2 .u32 v;  ld.v2.u32 v, [p];   ld.v2.u32 {v0, v1}, [p];
//   st.u32 [p], t + 4;                    add.u32 sum, t, 4;  st.u32 [p], sum;
//   call (r), f, (t);                     st.param.u32 [in], t;  call (out), f, (in);  ld.param ...
//
// What is not legal stays as it is, for the decoder to refuse. The results were checked on an H200.
#pragma once

#include "ptx/module.h"

namespace twinptx::emulator {

void lower_to_plain_forms(const ptx::Module& module, ptx::Function& function);

// Makes a `mul` and an `add` of each `fma` that a compiler may have fused.
void unfuse(const ptx::Module& module, ptx::Function& function);

}  // namespace twinptx::emulator
