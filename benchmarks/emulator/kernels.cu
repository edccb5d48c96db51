// The kernels of the emulator's benchmark. Each takes two inputs, an output and a size.

#include <cuda_fp16.h>
#include <mma.h>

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

extern "C" __global__ void half_pairs(const float* a, const float* b, float* c, unsigned n) {
  if (const unsigned i = global_thread(); i < n) {
    const __half2 x = __floats2half2_rn(a[i], b[i]);
    __half2 sum = x;
    for (int step = 0; step < 64; ++step) {
      sum = __hfma2(x, x, sum);
    }
    c[i] = __low2float(sum) + __high2float(sum);
  }
}

// The first warp of each block multiplies.
extern "C" __global__ void tensor_product(const float* a, const float* b, float* c, unsigned n) {
  namespace wmma = nvcuda::wmma;
  __shared__ __align__(32) __half tiles[2][tile][tile];
  wmma::fragment<wmma::matrix_a, tile, tile, tile, __half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, tile, tile, tile, __half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, tile, tile, tile, float> sums;
  wmma::fill_fragment(sums, 0);
  const unsigned row = blockIdx.y * tile;
  const unsigned column = blockIdx.x * tile;
  for (unsigned start = 0; start < n; start += tile) {
    tiles[0][threadIdx.y][threadIdx.x] = a[(row + threadIdx.y) * n + start + threadIdx.x];
    tiles[1][threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column + threadIdx.x];
    __syncthreads();
    if (threadIdx.y < 2) {
      wmma::load_matrix_sync(left, tiles[0][0], tile);
      wmma::load_matrix_sync(right, tiles[1][0], tile);
      wmma::mma_sync(sums, left, right, sums);
    }
    __syncthreads();
  }
  if (threadIdx.y < 2) {
    wmma::store_matrix_sync(&c[row * n + column], sums, n, wmma::mem_row_major);
  }
}

// These two are measured only for memory.

extern "C" __global__ void byte_stencil(const float* /*a*/, const float* /*b*/, unsigned char* c,
                                        unsigned n) {
  if (const unsigned i = global_thread(); i > 0 && i + 1 < 4 * n) {
    if (c[i - 1] + c[i] + c[i + 1] == n) {
      c[i] = 0;
    }
  }
}

extern "C" __global__ void fenced_flags(const float* /*a*/, volatile float* b, float* c,
                                        unsigned n) {
  if (const unsigned i = global_thread(); i < n) {
    c[i] = 1;
    __threadfence();
    b[i] = 1;
  }
}
