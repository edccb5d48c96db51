// The kernels of the emulator's benchmark. Each takes two inputs, an output and a size.

constexpr int tile = 16;

__device__ inline unsigned global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void tiled_product(const float* a, const float* b, float* c, unsigned n) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const unsigned row = blockIdx.y * tile + threadIdx.y;
  const unsigned column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (unsigned start = 0; start < n; start += tile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) {
      sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    }
    __syncthreads();
  }
  c[row * n + column] = sum;
}

extern "C" __global__ void plain_product(const float* a, const float* b, float* c, unsigned n) {
  const unsigned row = blockIdx.y * tile + threadIdx.y;
  const unsigned column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) {
    sum += a[row * n + k] * b[k * n + column];
  }
  c[row * n + column] = sum;
}

extern "C" __global__ void transpose(const float* a, const float* /*b*/, float* c, unsigned n) {
  const unsigned row = blockIdx.y * tile + threadIdx.y;
  const unsigned column = blockIdx.x * tile + threadIdx.x;
  c[column * n + row] = a[row * n + column];
}

extern "C" __global__ void saxpy(const float* x, const float* /*b*/, float* y, unsigned n) {
  if (const unsigned i = global_thread(); i < n) {
    y[i] += 2 * x[i];
  }
}

extern "C" __global__ void stencil(const float* a, const float* /*b*/, float* c, unsigned n) {
  if (const unsigned i = global_thread(); i > 0 && i + 1 < n) {
    c[i] = a[i - 1] + a[i] + a[i + 1];
  }
}

extern "C" __global__ void reduction(const float* a, const float* /*b*/, float* c, unsigned n) {
  __shared__ float partial[tile * tile];
  partial[threadIdx.x] = global_thread() < n ? a[global_thread()] : 0;
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) {
      partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    atomicAdd(c, partial[0]);
  }
}

extern "C" __global__ void histogram(const float* a, const float* /*b*/, float* c, unsigned n) {
  if (const unsigned i = global_thread(); i < n) {
    atomicAdd(&c[(i * 7 + static_cast<unsigned>(a[i])) % 256], 1.0f);
  }
}

extern "C" __global__ void collatz(const float* /*a*/, const float* /*b*/, float* c, unsigned n) {
  if (const unsigned i = global_thread(); i < n) {
    unsigned steps = 0;
    for (unsigned value = i + 1; value != 1; ++steps) {
      value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    }
    c[i] = static_cast<float>(steps);
  }
}

extern "C" __global__ void bytes_in_place(const float* /*a*/, const float* /*b*/, unsigned char* c,
                                          unsigned n) {
  if (const unsigned i = global_thread(); i < 4 * n) {
    c[i] ^= 1;
  }
}
