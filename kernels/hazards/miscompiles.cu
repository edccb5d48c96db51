// SPECIMENS of correct code that clang 19 gets wrong.
// docs/hazards.md says how they are used.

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
