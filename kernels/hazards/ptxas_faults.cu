// SPECIMENS of correct PTX that ptxas gets wrong, whichever compiler wrote it.
// docs/hazards.md says how they are used.

#include <twinptx/case.cuh>

// Hazard: two shifts leave zero, so adding 1000 cannot carry. The SASS adds a carry all the same.
extern "C" __global__ void carry_of_zero_bad(const unsigned* in, unsigned* out) {
  unsigned high;
  asm("{ .reg .u32 t; shl.b32 t, %1, 16; shl.b32 t, t, 16;"
      "add.cc.u32 t, t, 1000; addc.u32 %0, 8, 0; }"
      : "=r"(high)
      : "r"(in[threadIdx.x]));
  out[threadIdx.x] = high;
}

extern "C" __global__ void carry_of_zero_fixed(const unsigned* in, unsigned* out) {
  const unsigned low = in[threadIdx.x] << 16 << 16;
  out[threadIdx.x] = 8 + (low + 1000 < low);
}

// Hazard: a 64-bit value is shifted by 31 and then tripled, and the product loses a term.
extern "C" __global__ void tripled_shift_bad(const unsigned* in, unsigned* out) {
  unsigned long long product;
  asm("{ .reg .b64 t; shl.b64 t, %1, 31; mad.lo.u64 %0, t, 2, t; }"
      : "=l"(product)
      : "l"(reinterpret_cast<const unsigned long long*>(in)[threadIdx.x]));
  out[threadIdx.x] = product >> 32;
}

// Hazard: (x - 1000) - x with saturation becomes -1000, though x - 1000 may have wrapped round.
extern "C" __global__ void saturate_after_wrap_bad(const unsigned* in, unsigned* out) {
  unsigned difference;
  unsigned high;
  asm("{ .reg .u32 t; sub.cc.u32 t, %2, 1000; subc.u32 %1, %2, 7; sub.sat.s32 %0, t, %2; }"
      : "=r"(difference), "=r"(high)
      : "r"(in[threadIdx.x] & 0x80000001));
  out[threadIdx.x] = difference ^ high;
}

// Hazard: an unsigned maximum with 0 changes nothing, but ptxas takes it for a signed one.
extern "C" __global__ void unsigned_maximum_bad(const unsigned* in, unsigned* out) {
  unsigned least;
  asm("{ .reg .u32 t; max.u32 t, %1, 0; min.s32 %0, t, 0; }" : "=r"(least) : "r"(in[threadIdx.x]));
  out[threadIdx.x] = least;
}

// Hazard: the absolute value of the least int is negative, but not once it is part of a conversion.
extern "C" __global__ void saturated_absolute_bad(const unsigned* in, unsigned* out) {
  short narrow;
  asm("{ .reg .s32 t; abs.s32 t, %1; cvt.sat.s16.s32 %0, t; }"
      : "=h"(narrow)
      : "r"(in[threadIdx.x] & 0x80000000));
  out[threadIdx.x] = narrow;
}

// Hazard: the lanes recurse to different depths. ptxas takes them to be together again afterwards,
// and votes without waiting. On a busy GPU they sometimes are not, which no emulator run shows.
// Blamed: local-memory fold
__device__ __noinline__ unsigned fold(unsigned value, unsigned depth) {
  if (depth == 0) {
    return value;
  }
  return value ^ (fold(value * 0x9e3779b1, depth - 1) >> 3);
}

extern "C" __global__ void vote_after_recursion_bad(const unsigned* in, unsigned* out) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned value = in[at];
  out[at] = __ballot_sync(0xffffffff, value + fold(value, value & 3) != 12345);
}

static void run_one_warp(twinptx::Case& c, void (*kernel)(const unsigned*, unsigned*)) {
  const auto in = c.random<unsigned>(64);
  const auto out = c.empty<unsigned>(32);
  kernel<<<1, 32>>>(in.data(), out.data());
  c.output("out", out);
}

TWINPTX_CASE(carry_of_zero_bad, c) { run_one_warp(c, carry_of_zero_bad); }
TWINPTX_CASE(carry_of_zero_fixed, c) { run_one_warp(c, carry_of_zero_fixed); }
TWINPTX_CASE(tripled_shift_bad, c) { run_one_warp(c, tripled_shift_bad); }
TWINPTX_CASE(saturate_after_wrap_bad, c) { run_one_warp(c, saturate_after_wrap_bad); }
TWINPTX_CASE(unsigned_maximum_bad, c) { run_one_warp(c, unsigned_maximum_bad); }
TWINPTX_CASE(saturated_absolute_bad, c) { run_one_warp(c, saturated_absolute_bad); }

// On a GPU its result changes from run to run.
TWINPTX_CASE(DISABLED_vote_after_recursion_bad, c) {
  const auto in = c.random<unsigned>(1 << 16);
  const auto out = c.empty<unsigned>(1 << 16);
  vote_after_recursion_bad<<<1024, 64>>>(in.data(), out.data());
  c.output("out", out);
}
