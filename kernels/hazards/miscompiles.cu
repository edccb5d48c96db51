// SPECIMENS of correct code that clang 19 gets wrong.
// docs/hazards.md says how they are used.

#include <twinptx/case.cuh>

// Hazard: when a union kernel parameter is copied to the stack field by field, bytes that are
// padding in one member but data in another can be dropped, which changes the result.
struct Tagged {
  char tag;
  long long value;
};
union Payload {
  Tagged tagged;
  int word[4];
};

// Blamed: param-copy payload
extern "C" __global__ void union_param_padding_bad(Payload payload, int* out, int slot) {
  payload.word[slot] += 1;
  out[threadIdx.x] = payload.word[threadIdx.x & 3];
}

struct Words {
  int word[4];
};
extern "C" __global__ void union_param_padding_fixed(const __grid_constant__ Words payload,
                                                     int* out, int slot) {
  int k = threadIdx.x & 3;
  out[threadIdx.x] = payload.word[k] + (k == slot);
}

// Hazard: some compiler versions emit the warp reduction with its mask and value operands
// exchanged. Launch with full warps.
extern "C" __global__ void warp_reduce_operands_bad(const unsigned* in, unsigned* out) {
  unsigned mine = in[threadIdx.x];
  unsigned total = __reduce_add_sync(0xffffffffu, mine);
  out[threadIdx.x] = total;
}

extern "C" __global__ void warp_reduce_operands_fixed(const unsigned* in, unsigned* out) {
  unsigned total = in[threadIdx.x];
  for (int d = 16; d > 0; d >>= 1) {
    total += __shfl_xor_sync(0xffffffffu, total, d);
  }
  out[threadIdx.x] = total;
}

template <class Parameter>
static void run_with_words(twinptx::Case& c, void (*kernel)(Parameter, int*, int),
                           Parameter words) {
  const auto out = c.empty<int>(32);
  kernel<<<1, 32>>>(words, out.data(), 3);
  c.output("out", out);
}

TWINPTX_CASE(union_param_padding_bad, c) {
  run_with_words(c, union_param_padding_bad, Payload{.word = {0x01020304, 0x05060708, 9, 10}});
}
TWINPTX_CASE(union_param_padding_fixed, c) {
  run_with_words(c, union_param_padding_fixed, Words{{0x01020304, 0x05060708, 9, 10}});
}

static void run_one_warp(twinptx::Case& c, void (*kernel)(const unsigned*, unsigned*)) {
  const auto in = c.random<unsigned>(32);
  const auto out = c.empty<unsigned>(32);
  kernel<<<1, 32>>>(in.data(), out.data());
  c.output("out", out);
}

// Under clang 19 the values become masks, which is undefined on a GPU; run it only with --on cpu.
TWINPTX_CASE(DISABLED_warp_reduce_operands_bad, c) { run_one_warp(c, warp_reduce_operands_bad); }
TWINPTX_CASE(warp_reduce_operands_fixed, c) { run_one_warp(c, warp_reduce_operands_fixed); }
