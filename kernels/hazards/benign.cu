// Kernels that look like hazards and are not. No rule may raise more than a note on them.

#include <cassert>
#include <cstdio>

// Benign look-alike: unsuffixed literals that are exact in float are narrowed at compile time,
// and a kernel that is meant to be double is not an accident.
extern "C" __global__ void benign_double_literal(float* v) {
  float x = v[threadIdx.x];
  if (x > 1.0) {
    x = x * 0.5;
  }
  v[threadIdx.x] = x;
}

extern "C" __global__ void benign_intended_double(const double* x, double* y, double a) {
  y[threadIdx.x] += a * x[threadIdx.x];
}

// Benign look-alike: correctly rounded float division and a device assert both show as CALL in
// SASS, although no user function was left un-inlined.

extern "C" __global__ void benign_ieee_division(const float* mass, const float* volume,
                                                float* out) {
  out[threadIdx.x] = mass[threadIdx.x] / volume[threadIdx.x];
}

extern "C" __global__ void benign_assert(const int* slot, float* out, int n) {
  int s = slot[threadIdx.x];
  assert(s < n);
  out[s] = 1.0f;
}

// Benign look-alike: printf packs its arguments in a stack buffer and widens floats to double.
// No user variable lives in local memory.

extern "C" __global__ void benign_printf(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = in[i];
  if (v < 0.0f) {
    printf("cell %d is negative: %f\n", i, v);
  }
  out[i] = v + v;
}

// Benign look-alike: a tiny run-time indexed array has a local depot in PTX,
// but the assembler turns it back into registers and selects.
extern "C" __global__ void benign_promoted_depot(const float* in, const int* axis, float* out) {
  float extent[3];
  for (int k = 0; k < 3; ++k) {
    extent[k] = in[k * 256 + threadIdx.x];
  }
  int pick = axis[threadIdx.x];
  float chosen = extent[pick];
  out[threadIdx.x] = chosen;
}

// Benign look-alike: the math library's large-argument reduction for sine and cosine brings its own
// scratch array and FP64 instructions. No user variable is at fault.
extern "C" __global__ void benign_trig_slow_path_float(const float* angle, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = sinf(angle[i]);
}

extern "C" __global__ void benign_trig_slow_path_double(const double* angle, double* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = cos(angle[i]);
}
