// SPECIMENS of data races that a compiler may expose.
// docs/hazards.md says how they are used.

#include <twinptx/case.cuh>

// Hazard: waiting on a plain shared flag is a data race; a compiler may read it once, or drop the
// wait. Launch with one 64-thread block. The bad kernel can hang.
extern "C" __global__ void flag_spin_race_bad(const int* in, int* out) {
  __shared__ int ready, message;
  if (threadIdx.x == 0) {
    ready = message = 0;
  }
  __syncthreads();
  if (threadIdx.x == 32) {
    message = *in;
    ready = 1;
  }
  if (threadIdx.x == 0) {
    while (ready == 0) {
    }
    *out = message;
  }
}

extern "C" __global__ void flag_spin_race_fixed(const int* in, int* out) {
  __shared__ int message;
  if (threadIdx.x == 32) {
    message = *in;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    *out = message;
  }
}

// Hazard: lanes exchange partial sums through shared memory with no barrier, so the answer depends
// on which loads and stores the compiler keeps. Launch with one 32-thread block.
extern "C" __global__ void warp_sum_race_bad(const int* in, int* out) {
  __shared__ unsigned partial[64];
  int t = threadIdx.x;
  partial[t] = in[t];
  partial[t + 32] = 0;
  __syncthreads();
  for (int d = 16; d > 0; d >>= 1) {
    partial[t] += partial[t + d];
  }
  if (t == 0) {
    *out = partial[0];
  }
}

extern "C" __global__ void warp_sum_race_fixed(const int* in, int* out) {
  unsigned v = in[threadIdx.x];
  for (int d = 16; d > 0; d >>= 1) {
    v += __shfl_down_sync(0xffffffffu, v, d);
  }
  if (threadIdx.x == 0) {
    *out = v;
  }
}

static void run_one_block(twinptx::Case& c, void (*kernel)(const int*, int*), int threads) {
  const auto in = c.random<int>(threads);
  const auto out = c.empty<int>(1);
  kernel<<<1, threads>>>(in.data(), out.data());
  c.output("out", out);
}

TWINPTX_CASE(warp_sum_race_bad, c) { run_one_block(c, warp_sum_race_bad, 32); }
TWINPTX_CASE(warp_sum_race_fixed, c) { run_one_block(c, warp_sum_race_fixed, 32); }

// It can hang a GPU, so run it only with --on cpu.
TWINPTX_CASE(DISABLED_flag_spin_race_bad, c) { run_one_block(c, flag_spin_race_bad, 64); }
TWINPTX_CASE(flag_spin_race_fixed, c) { run_one_block(c, flag_spin_race_fixed, 64); }
