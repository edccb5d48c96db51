// SPECIMENS of code that is slow for a reason which shows only in the counts of a run. Each twin
// follows the advice of its specimen's finding. docs/hazards.md says how they are used.

#include <cuda/atomic>

// Hazard: a row of 32 words puts a whole column of the tile into one bank.
// twinptx: launch block=32,32
extern "C" __global__ void tile_column_bad(const float* in, float* out) {
  __shared__ float tile[32][32];
  const unsigned at = blockIdx.x * 1024 + threadIdx.y * 32 + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = in[at];
  __syncthreads();
  // Blamed: bank-conflict
  out[at] = tile[threadIdx.x][threadIdx.y];
}

// twinptx: launch block=32,32
extern "C" __global__ void tile_column_fixed(const float* in, float* out) {
  __shared__ float tile[32][33];
  const unsigned at = blockIdx.x * 1024 + threadIdx.y * 32 + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = in[at];
  __syncthreads();
  out[at] = tile[threadIdx.x][threadIdx.y];
}

// Hazard: each thread walks a row of its own, so a warp's lanes are a row apart.
extern "C" __global__ void row_per_thread_bad(float* rows, int width) {
  float* row = rows + (blockIdx.x * blockDim.x + threadIdx.x) * width;
#pragma unroll 4
  for (int column = 0; column < width; ++column) {
    // Blamed: uncoalesced-access
    row[column] *= 2.0f;
  }
}

extern "C" __global__ void row_per_thread_fixed(float* rows, int width) {
  float* row = rows + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * width;
#pragma unroll 4
  for (int column = threadIdx.x % 32; column < width; column += 32) {
    row[column] *= 2.0f;
  }
}

__device__ __forceinline__ float iterate(float value, float step) {
#pragma unroll 32
  for (int round = 0; round < 1024; ++round) {
    value = fmaf(value, value, step);
  }
  return value;
}

// Hazard: one lane in four has work, so every warp runs it with most lanes idle.
// twinptx: launch block=256
extern "C" __global__ void every_fourth_lane_bad(float* out, float step) {
  // Blamed: divergence
  if (threadIdx.x % 4 == 0) {
    const unsigned at = threadIdx.x / 4;
    out[blockIdx.x * 64 + at] = iterate(at, step);
  }
}

// twinptx: launch block=256
extern "C" __global__ void every_fourth_lane_fixed(float* out, float step) {
  if (threadIdx.x < 64) {
    out[blockIdx.x * 64 + threadIdx.x] = iterate(threadIdx.x, step);
  }
}

// Hazard: every thread of the grid adds to one total.
extern "C" __global__ void one_total_bad(const int* in, int* total) {
  // Blamed: atomic-contention
  atomicAdd(total, in[blockIdx.x * blockDim.x + threadIdx.x]);
}

extern "C" __global__ void one_total_fixed(const int* in, int* total) {
  __shared__ int of_warps[32];
  int sum = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(~0U, sum, distance);
  }
  if (threadIdx.x % 32 == 0) {
    of_warps[threadIdx.x / 32] = sum;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) {
      sum += of_warps[warp];
    }
    atomicAdd(total, sum);
  }
}

// Hazard: a loop of compare-and-swap does what one atomic can.
extern "C" __global__ void add_by_swapping_bad(const int* in, int* sums) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  const int value = in[at];
  int seen = sums[at / 2];
  int assumed = 0;
  do {
    assumed = seen;
    // Blamed: cas-loop
    // Blamed: added-fence
    seen = atomicCAS(&sums[at / 2], assumed, assumed + value);
  } while (seen != assumed);
}

extern "C" __global__ void add_by_swapping_fixed(const int* in, int* sums) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&sums[at / 2], in[at]);
}

// Hazard: clang takes atomicCAS to be sequentially consistent, and fences it.
extern "C" __global__ void claim_slot_bad(int* slots, int* owners) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  // Blamed: added-fence
  owners[at] = atomicCAS(&slots[at], 0, at);
}

extern "C" __global__ void claim_slot_fixed(int* slots, int* owners) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  int owner = 0;
  cuda::atomic_ref<int, cuda::thread_scope_device>(slots[at]).compare_exchange_strong(
      owner, at, cuda::memory_order_relaxed);
  owners[at] = owner;
}

// Hazard: `sums` may overlap `in`, so the sum is stored each time round.
extern "C" __global__ void sum_in_place_bad(const float* in, float* sums, int rows) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  for (int row = 0; row < rows; ++row) {
    // Blamed: aliasing
    sums[column] += in[row * gridDim.x * blockDim.x + column];
  }
}

extern "C" __global__ void sum_in_place_fixed(const float* in, float* sums, int rows) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = sums[column];
#pragma unroll 8
  for (int row = 0; row < rows; ++row) {
    sum += in[row * gridDim.x * blockDim.x + column];
  }
  sums[column] = sum;
}
