// SPECIMENS of arithmetic that is slower or less exact than it looks.
// docs/hazards.md says how they are used.

#include <cstddef>

// Hazard: an unsuffixed literal in one arm of a conditional promotes a float accumulation to
// double.
extern "C" __global__ void double_literal_bad(const float* in, const int* label, float* out,
                                              int n) {
  float total = 0.0f;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    // Blamed: fp64 total
    total += label[i] == (int)blockIdx.x ? in[i] : 0.0;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = total;
}

extern "C" __global__ void double_literal_fixed(const float* in, const int* label, float* out,
                                                int n) {
  float total = 0.0f;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    total += label[i] == (int)blockIdx.x ? in[i] : 0.0f;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = total;
}

// Hazard: splitting a flat index with a 64-bit divisor calls a software division routine.

extern "C" __global__ void index_division_64_bad(const float* bias, float* v, size_t width) {
  size_t flat = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  // Blamed: slow-division row
  size_t row = flat / width;
  v[flat] += bias[row];
}

extern "C" __global__ void index_division_64_fixed(const float* bias, float* v, unsigned width) {
  unsigned flat = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned row = flat / width;
  v[flat] += bias[row];
}

// Hazard: a sum of two products can be fused in two ways, and a product used twice may be fused in
// one use only, so the rounding depends on the compiler.
extern "C" __global__ void fma_contraction_bad(const float4* in, float2* out) {
  float4 v = in[threadIdx.x];
  float area = v.x * v.y;
  // Blamed: precision excess
  float excess = area - v.z;
  out[threadIdx.x] = make_float2(area, excess);
}

extern "C" __global__ void fma_contraction_fixed(const float4* in, float2* out) {
  float4 v = in[threadIdx.x];
  float area = __fmul_rn(v.x, v.y);
  float excess = __fsub_rn(area, v.z);
  out[threadIdx.x] = make_float2(area, excess);
}

// Hazard: with default flags sqrtf is correctly rounded under one compiler and approximate under
// another, so results can differ in the last bit.
extern "C" __global__ void sqrt_precision_bad(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // Blamed: precision root
  float root = sqrtf(in[i]);
  out[i] = root;
}

extern "C" __global__ void sqrt_precision_fixed(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float root = __fsqrt_rn(in[i]);
  out[i] = root;
}

// Hazard: one double argument selects the double overload of a math function for all of them.
extern "C" __global__ void double_overload_bad(const float* in, float* out) {
  // Blamed: fp64 gain
  const float gain = exp(in[threadIdx.x] * -0.3);
  out[threadIdx.x] = gain;
}

extern "C" __global__ void double_overload_fixed(const float* in, float* out) {
  const float gain = expf(in[threadIdx.x] * -0.3f);
  out[threadIdx.x] = gain;
}
