// SPECIMENS of loads and stores that are narrower or slower than they could be.
// docs/hazards.md says how they are used.

#include <cstdint>
#include <cstring>

// Hazard: atomics between four adjacent, aligned loads can stop them merging into one 128-bit load.
extern "C" __global__ void atomic_blocks_vector_load_bad(const int4* __restrict__ votes,
                                                         int* __restrict__ tally) {
  const int* mine = static_cast<const int*>(__builtin_assume_aligned(votes + threadIdx.x, 16));
  for (int k = 0; k < 4; ++k) {
    // Blamed: narrow-access mine
    atomicAdd(tally + k * 256 + threadIdx.x, mine[k]);
  }
}

extern "C" __global__ void atomic_blocks_vector_load_fixed(const int4* __restrict__ votes,
                                                           int* __restrict__ tally) {
  int4 v = votes[threadIdx.x];
  const int mine[4] = {v.x, v.y, v.z, v.w};
  for (int k = 0; k < 4; ++k) {
    atomicAdd(tally + k * 256 + threadIdx.x, mine[k]);
  }
}

// Hazard: memcpy from a typed pointer forgets the type's alignment and reads one byte at a time.

extern "C" __global__ void memcpy_bytewise_bad(const uint4* packets, unsigned* out) {
  unsigned words[4];
  // Blamed: narrow-access words
  memcpy(words, &packets[threadIdx.x], sizeof words);
  out[threadIdx.x] = words[0] ^ words[1] ^ words[2] ^ words[3];
}

extern "C" __global__ void memcpy_bytewise_fixed(const uint4* packets, unsigned* out) {
  uint4 p = packets[threadIdx.x];
  out[threadIdx.x] = p.x ^ p.y ^ p.z ^ p.w;
}

// Hazard: an aligned pack is processed element by element through references into global memory,
// so possible aliasing keeps the 128-bit load and store from forming.
struct alignas(16) Pack {
  float lane[4];
};

__device__ __forceinline__ void clamp_pack(Pack& to, const Pack& from) {
  for (int k = 0; k < 4; ++k) {
    // Blamed: narrow-access from to
    to.lane[k] = fmaxf(from.lane[k], 0.0f);
  }
}

extern "C" __global__ void vector_by_reference_bad(const Pack* src, Pack* dst) {
  clamp_pack(dst[threadIdx.x], src[threadIdx.x]);
}

extern "C" __global__ void vector_by_reference_fixed(const Pack* src, Pack* dst) {
  Pack loaded = src[threadIdx.x], result;
  clamp_pack(result, loaded);
  dst[threadIdx.x] = result;
}

// Hazard: assigning a whole float4 from one global array to another is treated as a 16-byte memcpy,
// which may be split into two 64-bit halves although the type is 16-byte aligned.
extern "C" __global__ void vector_struct_assign_bad(const float4* __restrict__ src,
                                                    float4* __restrict__ dst) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // Blamed: narrow-access dst
  // Blamed: lost-readonly src
  dst[i] = src[i];
}

extern "C" __global__ void vector_struct_assign_fixed(const float4* __restrict__ src,
                                                      float4* __restrict__ dst) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = src[i];
  dst[i] = make_float4(v.x, v.y, v.z, v.w);
}

// Hazard: rounding a pointer up through an integer hides its address space,
// so shared-memory accesses may become generic ones.
extern __shared__ unsigned char arena[];

extern "C" __global__ void integer_align_generic_bad(const float* in, float* out, int header) {
  // Blamed: generic-address tile
  float* tile = (float*)(((uintptr_t)(arena + header) + 15) / 16 * 16);
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

extern "C" __global__ void integer_align_generic_fixed(const float* in, float* out, int header) {
  float* tile = (float*)(arena + header + (-(uintptr_t)(arena + header) & 15));
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

// Hazard: a pointer that was itself loaded from global memory has no known address space,
// so accesses through it may use generic loads and stores.
extern "C" __global__ void pointer_table_generic_bad(float* const* batches, float gain) {
  // Blamed: generic-address row
  float* row = batches[blockIdx.x];
  row[threadIdx.x] *= gain;
}

extern "C" __global__ void pointer_table_generic_fixed(float* base, const long long* offsets,
                                                       float gain) {
  float* row = base + offsets[blockIdx.x];
  row[threadIdx.x] *= gain;
}

// Hazard: __restrict__ on a local pointer, unlike on a parameter, is not honoured everywhere,
// so the read-only (non-coherent) load path can be lost.
struct Buffers {
  const float* src;
  float* dst;
};

extern "C" __global__ void restrict_local_readonly_bad(Buffers io) {
  // Blamed: lost-readonly src
  const float* __restrict__ src = io.src;
  float* __restrict__ dst = io.dst;
  for (int k = 0; k < 4; ++k) {
    dst[threadIdx.x + 256 * k] = 2.0f * src[threadIdx.x + 256 * k];
  }
}

extern "C" __global__ void restrict_local_readonly_fixed(const float* __restrict__ src,
                                                         float* __restrict__ dst) {
  for (int k = 0; k < 4; ++k) {
    dst[threadIdx.x + 256 * k] = 2.0f * src[threadIdx.x + 256 * k];
  }
}
