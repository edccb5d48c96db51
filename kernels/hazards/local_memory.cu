// SPECIMENS of variables that end up in the stack frame.
// docs/hazards.md says how they are used.

// Hazard: a conditional expression over two struct lvalues selects an address and then copies,
// which can keep the operands in memory.
extern "C" __global__ void aggregate_select_bad(const float4* in, float4* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // Blamed: local-memory border
  float4 border = make_float4(0.0f, 0.0f, 0.0f, 1.0f);
  // Blamed: narrow-access out
  out[i] = i < n ? in[i] : border;
}

extern "C" __global__ void aggregate_select_fixed(const float4* in, float4* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 texel = make_float4(0.0f, 0.0f, 0.0f, 1.0f);
  if (i < n) {
    texel = in[i];
  }
  out[i] = texel;
}

// Hazard: a constant table declared inside the kernel without static may be rebuilt
// on every thread's stack before it is indexed.
extern "C" __global__ void local_lookup_table_bad(const unsigned* code, int* out) {
  // Blamed: local-memory levels
  const signed char levels[16] = {-90, -61, -44, -31, -21, -13, -6, -1,
                                  2,   7,   14,  23,  33,  47,  66, 95};
  out[threadIdx.x] = levels[code[threadIdx.x] & 15];
}

extern "C" __global__ void local_lookup_table_fixed(const unsigned* code, int* out) {
  static const signed char levels[16] = {-90, -61, -44, -31, -21, -13, -6, -1,
                                         2,   7,   14,  23,  33,  47,  66, 95};
  out[threadIdx.x] = levels[code[threadIdx.x] & 15];
}

// Hazard: every compiler gives this 10-byte array a PTX depot, but whether the assembler turns it
// back into registers depends on the shape of the PTX.
extern "C" __global__ void small_array_promotion_bad(const short* in, short* out, int n) {
  // Blamed: local-memory history
  short history[5];
  for (int k = 0; k < 5; ++k) {
    history[k] = in[k * 256 + threadIdx.x];
  }
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
    history[k] += k;
  }
  for (int k = 0; k < 5; ++k) {
    out[k * 256 + threadIdx.x] = history[k];
  }
}

extern "C" __global__ void small_array_promotion_fixed(const short* in, short* out, int n) {
  short history[5];
  for (int k = 0; k < 5; ++k) {
    history[k] = in[k * 256 + threadIdx.x];
  }
#pragma unroll
  for (int k = 0; k < 5; ++k) {
    history[k] += k < n ? k : 0;
  }
  for (int k = 0; k < 5; ++k) {
    out[k * 256 + threadIdx.x] = history[k];
  }
}

// Hazard: picking a byte out of a vector through a union with a run-time subscript needs an
// address.
union Bytes {
  uint4 vec;
  unsigned char byte[16];
};

extern "C" __global__ void union_byte_index_bad(const uint4* in, const int* which, unsigned* out) {
  // Blamed: local-memory view
  Bytes view;
  view.vec = in[threadIdx.x];
  out[threadIdx.x] = view.byte[which[threadIdx.x] & 15];
}

extern "C" __global__ void union_byte_index_fixed(const uint4* in, const int* which,
                                                  unsigned* out) {
  uint4 v = in[threadIdx.x];
  int k = which[threadIdx.x] & 15;
  unsigned low = __byte_perm(v.x, v.y, k & 7), high = __byte_perm(v.z, v.w, k & 7);
  out[threadIdx.x] = (k < 8 ? low : high) & 255;
}

// Hazard: an accumulator array stays in registers only if its constant-trip loop is fully unrolled,
// and the compilers have different size limits for doing that unasked.
constexpr int bands = 12, taps = 15;

extern "C" __global__ void unroll_threshold_bad(const int* in, const int* w, long long* out,
                                                int rows) {
  // Blamed: local-memory sums
  long long sums[bands] = {};
  for (int r = 0; r < rows; ++r) {
    for (int b = 0; b < bands; ++b) {
      for (int t = 0; t < taps; ++t) {
        sums[b] += (long long)in[r * 1024 + threadIdx.x + b + t] * w[t];
      }
    }
  }
  for (int b = 0; b < bands; ++b) {
    out[b * 1024 + threadIdx.x] = sums[b];
  }
}

extern "C" __global__ void unroll_threshold_fixed(const int* in, const int* w, long long* out,
                                                  int rows) {
  long long sums[bands] = {};
  for (int r = 0; r < rows; ++r) {
#pragma unroll
    for (int b = 0; b < bands; ++b) {
      for (int t = 0; t < taps; ++t) {
        sums[b] += (long long)in[r * 1024 + threadIdx.x + b + t] * w[t];
      }
    }
  }
  for (int b = 0; b < bands; ++b) {
    out[b * 1024 + threadIdx.x] = sums[b];
  }
}

// Hazard: a large helper with two callers exceeds one compiler's inlining limit,
// and the array passed to it then has to live on the stack.
__device__ __forceinline__ void scramble_inline(unsigned (&s)[8]) {
#pragma unroll
  for (int r = 0; r < 256; ++r) {
    unsigned x = s[r & 7] + s[(r + 3) & 7] * (2 * r + 1);
    s[(r + 1) & 7] ^= x ^ (x >> (r % 13 + 3));
  }
}

// Blamed: call scramble
__device__ void scramble(unsigned (&s)[8]) { scramble_inline(s); }

extern "C" __global__ void inline_threshold_bad(unsigned* io) {
  // Blamed: local-memory state
  unsigned state[8];
  for (int k = 0; k < 8; ++k) {
    state[k] = io[k * 256 + threadIdx.x];
  }
  scramble(state);
  state[0] ^= blockIdx.x;
  scramble(state);
  for (int k = 0; k < 8; ++k) {
    io[k * 256 + threadIdx.x] = state[k];
  }
}

extern "C" __global__ void inline_threshold_fixed(unsigned* io) {
  unsigned state[8];
  for (int k = 0; k < 8; ++k) {
    state[k] = io[k * 256 + threadIdx.x];
  }
  scramble_inline(state);
  state[0] ^= blockIdx.x;
  scramble_inline(state);
  for (int k = 0; k < 8; ++k) {
    io[k * 256 + threadIdx.x] = state[k];
  }
}

// Hazard: a minimum-blocks launch bound caps registers below what the accumulator tile needs.
__device__ __forceinline__ void outer_products(const float* a, const float* b, float* c,
                                               int depth) {
  // Blamed: register-spill tile
  float tile[7][7] = {};
  for (int k = 0; k < depth; ++k) {
#pragma unroll
    for (int i = 0; i < 49; ++i) {
      tile[i / 7][i % 7] += a[k * 2048 + i / 7 * 256 + threadIdx.x] * b[k * 7 + i % 7];
    }
  }
#pragma unroll
  for (int i = 0; i < 49; ++i) {
    c[i * 256 + threadIdx.x] = tile[i / 7][i % 7];
  }
}

extern "C" __global__ void __launch_bounds__(256, 8)
    launch_bounds_spill_bad(const float* a, const float* b, float* c, int depth) {
  outer_products(a, b, c, depth);
}

extern "C" __global__ void __launch_bounds__(256, 1)
    launch_bounds_spill_fixed(const float* a, const float* b, float* c, int depth) {
  outer_products(a, b, c, depth);
}

// Hazard: a recursive function keeps a frame for each level, while the kernel reports a frame of 0.
// Blamed: local-memory tree_sum
__device__ int tree_sum(const int2* children, const int* weight, int node) {
  if (node < 0) {
    return 0;
  }
  const int left = tree_sum(children, weight, children[node].x);
  return weight[node] + left + tree_sum(children, weight, children[node].y);
}

extern "C" __global__ void recursion_bad(const int2* children, const int* weight, int* out) {
  out[threadIdx.x] = tree_sum(children, weight, threadIdx.x);
}

// The tree is stored with each node's successor, so a loop walks it.
extern "C" __global__ void recursion_fixed(const int* next, const int* weight, int* out) {
  int sum = 0;
  for (int node = threadIdx.x; node >= 0; node = next[node]) {
    sum += weight[node];
  }
  out[threadIdx.x] = sum;
}
