// Everyday kernels, each with one edit that -DEDITED makes. Some edits are dear and some are free.
// On a GPU this shows the estimate of each beside its time:
//
//   twinptx bench benchmarks/cost/edits.cu --with a=nvcc --with b=nvcc --flags b=-DEDITED
#include <cuda_fp16.h>

#include <cstdint>

#ifdef EDITED
#define EITHER(before, after) after
#else
#define EITHER(before, after) before
#endif

constexpr bool edited = EITHER(false, true);
constexpr unsigned all_lanes = 0xffffffff;

__device__ __forceinline__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __forceinline__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(all_lanes, value, distance);
  }
  return value;
}

// Arithmetic in kernels that stream memory, and in ones that do not.

__global__ void scale_by_double(float4* out, const float4* in) {
  const auto v = in[thread_index()];
  const auto by = EITHER(0.1F, 0.1);
  out[thread_index()] = make_float4(v.x * by, v.y, v.z, v.w);
}

__global__ void polynomial_in_doubles(float* out, const float* in) {
  const float x = in[thread_index()];
  float sum = 0;
  for (int term = 0; term < 24; ++term) {
    sum = sum * x + EITHER(0.3F, 0.3);
  }
  out[thread_index()] = sum;
}

__global__ void gelu_in_doubles(float* out, const float* in, unsigned n) {
  if (const auto i = thread_index(); i < n) {
    const float x = in[i];
    out[i] = EITHER(0.5F * x * (1 + tanhf(0.79788F * (x + 0.044715F * x * x * x))),
                    0.5 * x * (1 + tanh(0.79788 * (x + 0.044715 * x * x * x))));
  }
}

__global__ void square_by_pow(float* out, const float* in, float power) {
  const float x = in[thread_index()];
  out[thread_index()] = EITHER(x * x * power, powf(x, power));
}

__global__ void exact_exponentials(float* out, const float* in) {
  float x = in[thread_index()];
  for (int round = 0; round < 32; ++round) {
    x = EITHER(__expf(-x), expf(-x));
  }
  out[thread_index()] = x;
}

__global__ void divide_in_loop(float* out, const float* in, float by) {
  float x = in[thread_index()];
  const float inverse = 1 / by;
  for (int round = 0; round < 32; ++round) {
    x = EITHER(x * inverse, x / by) * 0.25F + 0.5F;
  }
  out[thread_index()] = x;
}

__global__ void one_wide_division(float4* out, const float4* in, unsigned width, unsigned pitch) {
  const EITHER(unsigned, std::uint64_t) i = blockIdx.x * EITHER(1, 1ULL) * blockDim.x + threadIdx.x;
  out[i] = in[i / width * pitch + i % width];
}

__global__ void remainder_in_loop(unsigned* out, const unsigned* in, unsigned modulus) {
  unsigned hash = in[thread_index()];
  for (int round = 0; round < 16; ++round) {
    hash = EITHER((hash * 40503U + 7) & (modulus - 1), (hash * 0x9e3779b97ULL + 7) % modulus);
  }
  out[thread_index()] = hash;
}

__global__ void clamp_added(float4* data, float low) {
  const auto v = data[thread_index()];
  const auto twice = [&](float x) { return EITHER(x * 2 + low, fmaxf(x * 2, low)); };
  data[thread_index()] = make_float4(twice(v.x), twice(v.y), twice(v.z), twice(v.w));
}

__global__ void halves_one_by_one(__half2* out, const __half2* in) {
  auto x = in[thread_index()];
  const auto by = __float2half2_rn(0.5F);
  for (int round = 0; round < 128; ++round) {
    x = EITHER(__hfma2(x, x, by) * by,
               __floats2half2_rn((__low2float(x) * __low2float(x) + 0.5F) * 0.5F,
                                 (__high2float(x) * __high2float(x) + 0.5F) * 0.5F));
  }
  out[thread_index()] = x;
}

// The way to memory.

__global__ void vector_in_pieces(float* out, const float* in) {
  const auto i = thread_index();
  if (edited) {
    for (int part = 0; part < 4; ++part) {
      out[4 * i + part] = in[4 * i + part];
    }
  } else {
    reinterpret_cast<float4*>(out)[i] = reinterpret_cast<const float4*>(in)[i];
  }
}

__global__ void loads_in_pieces(float* out, const float* in) {
  const auto i = thread_index();
  const auto v = EITHER(reinterpret_cast<const float4*>(in)[i],
                        make_float4(in[4 * i], in[4 * i + 1], in[4 * i + 2], in[4 * i + 3]));
  out[i] = v.x + v.y + v.z + v.w;
}

struct Record {
  char bytes[64];
};

__global__ void copy_by_bytes(Record* out, const Record* in) {
  const auto i = thread_index();
  if (edited) {
    out[i] = in[i];
  } else {
    for (int part = 0; part < 4; ++part) {
      reinterpret_cast<int4*>(out + i)[part] = reinterpret_cast<const int4*>(in + i)[part];
    }
  }
}

__global__ void strided_read(float* out, const float* in) {
  out[thread_index()] = in[thread_index() * EITHER(1, 8)] + 1;
}

__global__ void strided_write(float* out, const float* in) {
  out[thread_index() * EITHER(1, 2)] = in[thread_index()] + 1;
}

__global__ void misaligned_read(float* out, const float* in) {
  out[thread_index()] = in[thread_index() + EITHER(0, 1)] * 3;
}

__global__ void chunk_for_each_thread(float* out, const float* in) {
  constexpr unsigned each = 16;
  const auto start = blockIdx.x * blockDim.x * each;
  for (unsigned k = 0; k < each; ++k) {
    const auto i = start + EITHER(k * blockDim.x + threadIdx.x, threadIdx.x * each + k);
    out[i] = in[i] * 2;
  }
}

__global__ void row_for_each_thread(float* __restrict__ sums, const float* __restrict__ in) {
  constexpr unsigned each = 64;
  const auto* const block = in + blockIdx.x * blockDim.x * each;
  float sum = 0;
  for (unsigned k = 0; k < each; ++k) {
    sum += block[EITHER(k * blockDim.x + threadIdx.x, threadIdx.x * each + k)];
  }
  sums[thread_index()] = sum;
}

__global__ void restrict_dropped(float* EITHER(__restrict__, ) out,
                                 const float* EITHER(__restrict__, ) a,
                                 const float* EITHER(__restrict__, ) b) {
  out[thread_index()] = a[thread_index()] + b[thread_index()];
}

__global__ void sum_kept_in_memory(float* EITHER(__restrict__, ) out,
                                   const float* EITHER(__restrict__, ) in, int count) {
  const auto* const column = in + blockIdx.x * blockDim.x * count + threadIdx.x;
  for (int k = 0; k < count; ++k) {
    out[thread_index()] += column[k * blockDim.x];
  }
}

__global__ void pointer_through_integer(float4* out, const float4* in) {
  const auto address = reinterpret_cast<std::uintptr_t>(in) & ~std::uintptr_t{15};
  out[thread_index()] = EITHER(in, reinterpret_cast<const float4*>(address))[thread_index()];
}

__global__ void volatile_stencil(float* out, const EITHER(, volatile) float* in) {
  float sum = 0;
  for (int tap = 0; tap < 9; ++tap) {
    sum += in[thread_index() + tap] * static_cast<float>(tap + 1);
  }
  out[thread_index()] = sum;
}

__global__ void loop_kept_rolled(float* __restrict__ out, const float* __restrict__ in, int count) {
  const auto* const column = in + blockIdx.x * blockDim.x * count + threadIdx.x;
  float sum = 0;
#pragma unroll(edited ? 1 : 8)
  for (int k = 0; k < count; ++k) {
    sum += column[k * blockDim.x];
  }
  out[thread_index()] = sum;
}

// Local memory and registers.

__global__ void array_left_rolled(float* out, const float* in) {
  float values[16];
  const auto start = blockIdx.x * blockDim.x * 16 + threadIdx.x;
#pragma unroll
  for (int k = 0; k < 16; ++k) {
    values[k] = in[start + k * blockDim.x];
  }
#pragma unroll(edited ? 1 : 16)
  for (int k = 0; k < 16; ++k) {
    out[start + k * blockDim.x] = values[15 - k];
  }
}

__global__ void table_on_the_stack(float* out, const float* in, int turn) {
  float table[32];
  const float x = in[thread_index()];
#pragma unroll
  for (int k = 0; k < 32; ++k) {
    table[k] = x * static_cast<float>(k + 1);
  }
  out[thread_index()] = table[EITHER(5, (threadIdx.x + turn) % 32)] + static_cast<float>(turn);
}

__global__ void frame_on_a_rare_path(float* out, const float* in, int turn) {
  float x = in[thread_index()];
  if (edited && x == 12345) {
    float table[32];
    for (int k = 0; k < 32; ++k) {
      table[k] = x * static_cast<float>(k);
    }
    x = table[turn % 32];
  }
  out[thread_index()] = x + static_cast<float>(turn);
}

__global__ void __launch_bounds__(256, EITHER(2, 8))
    bound_forces_spill(float* out, const float* in) {
  float values[48];
#pragma unroll
  for (int k = 0; k < 48; ++k) {
    values[k] = in[thread_index()] + static_cast<float>(k);
  }
#pragma unroll 1
  for (int round = 0; round < 8; ++round) {
#pragma unroll
    for (int k = 0; k < 48; ++k) {
      values[k] = values[k] * values[(k + 1) % 48] * 0.001F + 0.5F;
    }
  }
  float sum = 0;
#pragma unroll
  for (const float value : values) {
    sum += value;
  }
  out[thread_index()] = sum;
}

__device__ EITHER(__forceinline__, __noinline__)
float step(float x) { return x * x * 0.5F + 0.25F; }

__global__ void call_in_loop(float* out, const float* in) {
  float x = in[thread_index()];
  for (int round = 0; round < 64; ++round) {
    x = step(x);
  }
  out[thread_index()] = x;
}

__global__ void one_call(float4* out, const float4* in) {
  const auto v = in[thread_index()];
  out[thread_index()] = make_float4(step(v.x), v.y, v.z, v.w);
}

// Shared memory.

__global__ void __launch_bounds__(256) padding_dropped(float* out, const float* in) {
  __shared__ float tile[32][EITHER(33, 32)];
  const auto lane = threadIdx.x % 32;
  for (auto row = threadIdx.x / 32; row < 32; row += 8) {
    tile[row][lane] = in[blockIdx.x * 1024 + row * 32 + lane];
  }
  __syncthreads();
  for (auto row = threadIdx.x / 32; row < 32; row += 8) {
    out[blockIdx.x * 1024 + row * 32 + lane] = tile[lane][row];
  }
}

__global__ void __launch_bounds__(256) window_with_stride(float* out, const float* in) {
  __shared__ float window[2200];
  for (auto at = threadIdx.x; at < 2200; at += 256) {
    window[at] = in[blockIdx.x * 256 + at % 256];
  }
  __syncthreads();
  float sum = 0;
  for (int tap = 0; tap < 64; ++tap) {
    sum += window[threadIdx.x * EITHER(1, 8) + tap];
  }
  out[thread_index()] = sum;
}

__global__ void __launch_bounds__(256) large_tile(float* out, const float* in) {
  __shared__ float tile[EITHER(256, 12000)];
  tile[threadIdx.x] = in[thread_index()];
  __syncthreads();
  out[thread_index()] = tile[255 - threadIdx.x];
}

__global__ void __launch_bounds__(256) interleaved_tree(float* out, const float* in) {
  __shared__ float sums[256];
  const auto own = threadIdx.x;
  sums[own] = in[thread_index()];
  for (unsigned round = 0; round < 8; ++round) {
    __syncthreads();
    const auto distance = EITHER(128U >> round, 1U << round);
    if (EITHER(own < distance, own % (2 * distance) == 0)) {
      sums[own] += sums[own + distance];
    }
  }
  if (own == 0) {
    out[blockIdx.x] = sums[0];
  }
}

__global__ void __launch_bounds__(256) one_thread_sums(float* out, const float* in) {
  __shared__ float parts[256];
  const float value = in[thread_index()];
  parts[threadIdx.x] = EITHER(warp_sum(value), value);
  __syncthreads();
  if (threadIdx.x == 0) {
    float sum = 0;
    for (int at = 0; at < 256; at += EITHER(32, 1)) {
      sum += parts[at];
    }
    out[blockIdx.x] = sum;
  }
}

__global__ void barrier_added(float4* out, const float4* in) {
  const auto v = in[thread_index()];
  if (edited) {
    __syncthreads();
  }
  out[thread_index()] = make_float4(v.w, v.z, v.y, v.x);
}

__constant__ float weights[256];

__global__ void constants_by_lane(float* out, const float* in) {
  float sum = in[thread_index()];
  for (unsigned tap = 0; tap < 16; ++tap) {
    sum = sum * 0.5F + weights[tap * 8 + EITHER(blockIdx.x, threadIdx.x) % 32];
  }
  out[thread_index()] = sum;
}

// Divergence.

template <int kind>
__device__ __forceinline__ float long_work(float x) {
#pragma unroll 16
  for (int round = 0; round < 128; ++round) {
    x = x * (0.5F + kind / 16.0F) + 1.0F / (kind + 1);
  }
  return x;
}

__global__ void switch_by_lane(float* out, const float* in) {
  const float x = in[thread_index()];
  switch (EITHER(threadIdx.x / 32, threadIdx.x) % 4) {
    case 0:
      out[thread_index()] = long_work<0>(x);
      break;
    case 1:
      out[thread_index()] = long_work<1>(x) + 1;
      break;
    case 2:
      out[thread_index()] = long_work<2>(x) * x;
      break;
    default:
      out[thread_index()] = -long_work<3>(x);
  }
}

__global__ void uneven_loops(float* out, const float* in) {
  float x = in[thread_index()];
  const auto rounds = EITHER(threadIdx.x / 32, threadIdx.x) % 8 == 0 ? 512 : 8;
  for (int round = 0; round < rounds; ++round) {
    x = x * 0.75F + 0.1F;
  }
  out[thread_index()] = x;
}

__global__ void short_branch(float4* out, const float4* in) {
  auto v = in[thread_index()];
  if (EITHER(threadIdx.x / 32, threadIdx.x) % 2 == 0) {
    v = make_float4(sqrtf(v.x), v.y, v.z, v.w);
  }
  out[thread_index()] = make_float4(v.x, v.y, v.z, v.w);
}

// Atomics and fences.

__global__ void atomic_for_each_thread(float* total, const float* in) {
  const float value = in[thread_index()];
  if (const float sum = EITHER(warp_sum(value), value); edited || threadIdx.x % 32 == 0) {
    atomicAdd(total, sum);
  }
}

__global__ void one_total_for_all(float* totals, const float* in) {
  if (const float sum = warp_sum(in[thread_index()]); threadIdx.x % 32 == 0) {
    atomicAdd(totals + EITHER(blockIdx.x, 0), sum);
  }
}

__global__ void atomic_for_a_store(float* out, const float* in) {
  if (edited) {
    atomicAdd(out + thread_index(), in[thread_index()]);
  } else {
    out[thread_index()] += in[thread_index()];
  }
}

__global__ void add_by_swapping(unsigned* cells, const unsigned* in) {
  auto* const cell = cells + thread_index() / 4;
  const auto more = in[thread_index()] | 1;
  if (edited) {
    for (unsigned seen = *cell, wanted = ~seen; seen != wanted;) {
      wanted = seen;
      seen = atomicCAS(cell, wanted, wanted + more);
    }
  } else {
    atomicAdd(cell, more);
  }
}

__global__ void __launch_bounds__(256) shared_bins_collide(float* out, const float* in) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const auto value = static_cast<int>(in[thread_index()] * 100);
  for (unsigned round = 0; round < 8; ++round) {
    atomicMax(&bins[(EITHER(threadIdx.x, threadIdx.x / 8) + round) % 256], value + round);
  }
  __syncthreads();
  out[thread_index()] = static_cast<float>(bins[threadIdx.x]);
}

__global__ void device_fence_added(float* out, float* flags, const float* in) {
  out[thread_index()] = in[thread_index()];
  if (edited) {
    __threadfence();
  }
  flags[thread_index()] = 1;
}

__global__ void system_fence_added(float4* out, const float4* in) {
  out[thread_index()] = in[thread_index()];
  if (edited) {
    __threadfence_system();
  }
}

__global__ void fence_in_one_thread(float4* out, unsigned* done, const float4* in) {
  out[thread_index()] = in[thread_index()];
  if (threadIdx.x == 0) {
    if (edited) {
      __threadfence_block();
    }
    done[blockIdx.x] = 1;
  }
}
