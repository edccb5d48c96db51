// Races within a block: barriers and __syncwarp.
#pragma once

#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include "twin.cuh"

template <bool racy>
__global__ void read_after_write(Memory m) {
  __shared__ int tile[64];
  tile[thread()] = thread();
  if (!racy) {
    __syncthreads();
  }
  m.out[thread()] = tile[thread() ^ 32];
}

template <bool racy>
__global__ void write_after_read(Memory m) {
  __shared__ int tile[64];
  int sum = 0;
  for (int round = 0; round < m.flags[0] + 3; ++round) {
    tile[thread()] = thread() + round;
    __syncthreads();
    sum += tile[thread() ^ 32];
    if (!racy) {
      __syncthreads();
    }
  }
  m.out[thread()] = sum;
}

template <bool racy>
__global__ void one_of_many_readers_writes(Memory m) {
  __shared__ int value;
  if (thread() == 0) {
    value = m.data[0];
  }
  __syncthreads();
  m.out[thread()] = value;
  racy ? __syncwarp() : __syncthreads();
  if (thread() == 127) {
    value = 7;
  }
  __syncthreads();
  m.out[thread()] += value;
}

template <bool racy>
__global__ void global_within_block(Memory m) {
  m.data[thread()] = thread() + 1;
  if (!racy) {
    __syncthreads();
  }
  m.out[thread()] = m.data[thread() ^ 32];
}

template <bool racy>
__global__ void dynamic_shared(Memory m) {
  extern __shared__ double doubles[];
  doubles[thread()] = thread();
  if (!racy) {
    __syncthreads();
  }
  m.out[thread()] = static_cast<int>(doubles[thread() ^ 32]);
}

template <bool racy>
__global__ void fence_is_no_barrier(Memory m) {
  __shared__ int tile[64];
  tile[thread()] = thread();
  racy ? __threadfence_block() : __syncthreads();
  m.out[thread()] = tile[thread() ^ 32];
}

template <bool racy>
__global__ void voting_barrier(Memory m) {
  __shared__ int tile[64];
  tile[thread()] = thread();
  const int any = racy ? __any_sync(~0U, thread() == 3) : __syncthreads_or(thread() == 3);
  m.out[thread()] = tile[thread() ^ 32] + any;
}

template <bool racy>
__global__ void barrier_of_two_warps(Memory m) {
  __shared__ int tile[128];
  tile[thread()] = thread();
  asm volatile("bar.sync %0, 64;" ::"r"(1 + thread() / 64) : "memory");
  m.out[thread()] = tile[thread() ^ (racy ? 64 : 32)];
}

template <bool racy>
__global__ void arrive_and_wait(Memory m) {
  __shared__ int tile[32];
  if (thread() < 32) {
    if (!racy) {
      tile[thread()] = thread();
    }
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (racy) {
      tile[thread()] = thread();
    }
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    m.out[thread()] = tile[thread() - 32];
  }
}

template <bool racy>
__global__ void neighbouring_lanes(Memory m) {
  __shared__ int tile[32];
  tile[thread()] = thread();
  if (!racy) {
    __syncwarp();
  }
  m.out[thread()] = tile[thread() ^ 1];
}

template <bool racy>
__global__ void lanes_in_global(Memory m) {
  const int next = m.data[thread() + 1];
  if (!racy) {
    __syncwarp();
  }
  m.data[thread()] = next + 1;
}

template <bool racy>
__global__ void half_warp_barrier(Memory m) {
  __shared__ int tile[32];
  tile[thread()] = thread();
  __syncwarp(thread() < 16 ? 0xffffU : 0xffff0000U);
  m.out[thread()] = tile[thread() ^ (racy ? 16 : 8)];
}

template <bool racy>
__global__ void chained_warp_barriers(Memory m) {
  m.data[thread()] = thread() + 1;
  if (thread() < 2) {
    __syncwarp(0b011);
  }
  if (thread() == 1 || thread() == 2) {
    __syncwarp(0b110);
  }
  if (thread() == (racy ? 0 : 2)) {
    m.out[0] = m.data[racy ? 2 : 0];
  }
}

template <bool racy>
__global__ void shuffle_is_no_barrier(Memory m) {
  __shared__ int tile[32];
  tile[thread()] = thread();
  const int other = __shfl_xor_sync(~0U, thread(), 1);
  if (!racy) {
    __syncwarp();
  }
  m.out[thread()] = tile[other];
}

template <bool racy>
__global__ void tiles_of_eight(Memory m) {
  namespace cg = cooperative_groups;
  __shared__ int tile[64];
  tile[thread()] = thread();
  cg::sync(cg::tiled_partition<8>(cg::this_thread_block()));
  m.out[thread()] = tile[thread() ^ (racy ? 8 : 4)];
}

template <bool racy>
__global__ void warp_reduction(Memory m) {
  __shared__ int partial[64];
  partial[thread()] = thread();
  partial[thread() + 32] = 0;
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    const int sum = partial[thread()] + partial[thread() + step];
    if (!racy) {
      __syncwarp();
    }
    partial[thread()] = sum;
    __syncwarp();
  }
  m.out[thread()] = partial[0];
}

template <bool racy>
__global__ void lanes_store_to_one_place(Memory m) {
  m.data[racy ? thread() / 2 : thread()] = thread();
}

template <bool racy>
__global__ void neighbouring_shared_bytes(Memory m) {
  __shared__ char bytes[64];
  bytes[thread() % 32 * 2 + (racy ? 0 : thread() / 32)] = static_cast<char>(thread());
  __syncthreads();
  m.out[thread()] = static_cast<unsigned char>(bytes[thread() & ~1]);
}

template <bool racy>
__global__ void shared_histogram(Memory m) {
  __shared__ int bins[32];
  if (thread() < 32) {
    bins[thread()] = 0;
  }
  __syncthreads();
  if (racy) {
    ++bins[thread() % 32];
  } else {
    atomicAdd(&bins[thread() % 32], 1);
  }
  __syncthreads();
  m.out[thread()] = bins[thread() % 32];
}

template <bool racy>
__global__ void asynchronous_copy(Memory m) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[thread()], &m.data[thread()], sizeof(int));
  __pipeline_commit();
  if (racy) {
    __syncthreads();
  }
  __pipeline_wait_prior(0);
  if (!racy) {
    __syncthreads();
  }
  m.out[thread()] = tile[thread() ^ 32];
}

__device__ __noinline__ inline void store_through(int* pointer, int value) { *pointer = value; }

template <bool racy>
__global__ void generic_pointer_in_call(Memory m) {
  __shared__ int tile[64];
  int* either = m.flags[0] == 0 ? tile : m.data;
  store_through(either + thread(), thread());
  if (!racy) {
    __syncthreads();
  }
  m.out[thread()] = either[thread() ^ 32];
}
