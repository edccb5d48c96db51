#include <twinptx/case.cuh>

constexpr int threads = 256;
constexpr int values_per_thread = 32;

// Every load is in flight before the first store, which takes a register for each value.
__global__ void __launch_bounds__(threads, 1) saxpy(float a, const float* x, float* y) {
  const unsigned first = blockIdx.x * threads * values_per_thread + threadIdx.x;
  float sums[values_per_thread];
#pragma unroll
  for (unsigned k = 0; k < values_per_thread; ++k) {
    sums[k] = fmaf(a, x[first + k * threads], y[first + k * threads]);
  }
#pragma unroll
  for (unsigned k = 0; k < values_per_thread; ++k) {
    y[first + k * threads] = sums[k];
  }
}

TWINPTX_CASE(saxpy_two_blocks, c) {
  const int size = 2 * threads * values_per_thread;
  const auto x = c.random<float>(size);
  const auto y = c.random<float>(size);
  saxpy<<<2, threads>>>(2.0f, x.data(), y.data());
  c.output("y", y);
}
