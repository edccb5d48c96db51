// SPECIMENS of kernel parameters that every thread copies to its stack.
// docs/hazards.md says how they are used.

// Hazard: a kernel parameter struct is handed by value to a helper that indexes it at run time,
// so the whole struct can be copied to the thread's stack.
struct Planes {
  float gain[48];
  int offset[48];
};

// Blamed: param-copy planes
__device__ __forceinline__ float shade_by_value(Planes planes, const float* in, int layer, int i) {
  return in[i + planes.offset[layer]] * planes.gain[layer];
}

__device__ __forceinline__ float shade_by_ref(const Planes& planes, const float* in, int layer,
                                              int i) {
  return in[i + planes.offset[layer]] * planes.gain[layer];
}

extern "C" __global__ void byval_helper_copy_bad(Planes cfg, const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = shade_by_value(cfg, in, blockIdx.y, i);
}

extern "C" __global__ void byval_helper_copy_fixed(Planes cfg, const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = shade_by_ref(cfg, in, blockIdx.y, i);
}

// Hazard: a lambda captures a coefficient table by value and a loop helper takes the lambda by
// value; the table is indexed at run time, so the copy cannot be split into registers.
struct Coeffs {
  float c[24];
};

template <class Body>
__device__ void for_each_cell(int n, Body body) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    body(i);
  }
}

extern "C" __global__ void lambda_capture_array_bad(Coeffs table, const int* kind, float* v,
                                                    int n) {
  // Blamed: param-copy scale
  auto scale = [=](int i) { v[i] *= table.c[kind[i]]; };
  for_each_cell(n, scale);
}

// Blamed: param-copy table
extern "C" __global__ void lambda_capture_array_byref(Coeffs table, const int* kind, float* v,
                                                      int n) {
  auto scale = [&](int i) { v[i] *= table.c[kind[i]]; };
  for_each_cell(n, scale);
}

extern "C" __global__ void lambda_capture_array_fixed(const __grid_constant__ Coeffs table,
                                                      const int* kind, float* v, int n) {
  auto scale = [&](int i) { v[i] *= table.c[kind[i]]; };
  for_each_cell(n, scale);
}

// Hazard: the address of a by-value kernel parameter reaches a function that is not inlined,
// so each thread gets a private copy of the parameter.
struct Grid {
  float origin[8];
  float step[8];
};

__device__ __noinline__ float position(const Grid& g, int axis, int cell) {
  return g.origin[axis] + g.step[axis] * cell;
}

// Blamed: param-copy grid
extern "C" __global__ void param_address_escape_bad(Grid grid, float* out) {
  out[threadIdx.x] = position(grid, blockIdx.x & 7, threadIdx.x);
}

// Blamed: param-copy grid
extern "C" __global__ void param_address_escape_grid_constant(const __grid_constant__ Grid grid,
                                                              float* out) {
  out[threadIdx.x] = position(grid, blockIdx.x & 7, threadIdx.x);
}

extern "C" __global__ void param_address_escape_fixed(const __grid_constant__ Grid grid,
                                                      float* out) {
  int axis = blockIdx.x & 7;
  out[threadIdx.x] = grid.origin[axis] + grid.step[axis] * (int)threadIdx.x;
}

// Hazard: writing one scalar field of a by-value parameter that also holds a run-time indexed
// array drags the whole parameter into local memory.
struct Filter {
  float taps[32];
  int count;
};

// Blamed: param-copy filter
extern "C" __global__ void param_written_bad(Filter filter, const float* in, float* out) {
  if (filter.count > 32) {
    filter.count = 32;
  }
  float s = 0.0f;
  for (int k = 0; k < filter.count; ++k) {
    s += filter.taps[k] * in[threadIdx.x + k];
  }
  out[threadIdx.x] = s;
}

extern "C" __global__ void param_written_fixed(Filter filter, const float* in, float* out) {
  const int count = min(filter.count, 32);
  float s = 0.0f;
  for (int k = 0; k < count; ++k) {
    s += filter.taps[k] * in[threadIdx.x + k];
  }
  out[threadIdx.x] = s;
}
