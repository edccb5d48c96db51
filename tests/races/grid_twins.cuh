// Races between blocks and between streams, and plain accesses against atomic ones.
#pragma once

#include <cooperative_groups.h>

#include "twin.cuh"

template <bool racy>
__global__ void reverse_in_place(Memory m) {
  __shared__ int tile[256];
  const int mirrored = 1023 - global_thread();
  if (racy) {
    tile[thread()] = m.data[global_thread()] + thread();
    __syncthreads();
    m.data[mirrored] = tile[thread()];
  } else if (global_thread() < mirrored) {
    const int low = m.data[global_thread()];
    m.data[global_thread()] = m.data[mirrored];
    m.data[mirrored] = low;
  }
}

template <bool racy>
__global__ void stencil_in_place(Memory m) {
  const int sum = m.data[global_thread()] + m.data[global_thread() + 1];
  __syncthreads();
  (racy ? m.data : m.out)[global_thread()] = sum;
}

template <bool racy>
__global__ void block_results(Memory m) {
  if (thread() == 0) {
    m.out[racy ? 0 : block()] = block() + 1;
  }
}

static __device__ int grand_total;

template <bool racy>
__global__ void device_variable(Memory /*m*/) {
  if (racy) {
    grand_total += block() + 1;
  } else {
    atomicAdd(&grand_total, block() + 1);
  }
}

template <bool racy>
__global__ void neighbouring_bytes(Memory m) {
  reinterpret_cast<char*>(m.data)[racy ? block() / 2 : block()] = static_cast<char>(block() + 1);
}

template <bool racy>
__global__ void byte_within_vector(Memory m) {
  if (block() == 0) {
    reinterpret_cast<int4*>(m.data)[0] = {1, 2, 3, 4};
  } else {
    m.out[0] = reinterpret_cast<unsigned char*>(m.data)[racy ? 15 : 16];
  }
}

template <bool racy>
__global__ void short_within_word(Memory m) {
  if (block() == 0) {
    reinterpret_cast<short*>(m.data)[racy ? 1 : 2] = 5;
  } else {
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void read_only_cache(Memory m) {
  if (block() == 0) {
    m.out[thread()] = __ldg(&m.data[thread()]);
  } else {
    m.data[thread() + (racy ? 31 : 32)] = 1;
  }
}

template <bool racy>
__global__ void grid_barrier(Memory m) {
  m.data[global_thread()] = thread() + 1;
  racy ? __syncthreads() : cooperative_groups::this_grid().sync();
  m.out[global_thread()] = m.data[global_thread() ^ 64];
}

template <bool racy>
__global__ void second_grid_barrier(Memory m) {
  const auto grid = cooperative_groups::this_grid();
  m.data[global_thread()] = thread() + 1;
  grid.sync();
  const int other = m.data[global_thread() ^ 64];
  if (!racy) {
    grid.sync();
  }
  m.data[global_thread()] = other + 1;
}

template <bool racy>
__global__ void block_atomic_across_blocks(Memory m) {
  atomicAdd_block(&m.data[racy ? 0 : block()], 1);
}

template <bool racy>
__global__ void mixed_atomic_scopes(Memory m) {
  if (racy && block() == 0) {
    atomicAdd_block(m.data, 1);
  } else {
    atomicAdd(m.data, 1);
  }
}

template <bool racy>
__global__ void counter_cleared_late(Memory m) {
  if (global_thread() == 0) {
    m.data[racy ? 0 : 1] = 0;
  }
  __syncthreads();
  atomicAdd(m.data, 1);
}

template <bool racy>
__global__ void count_read_early(Memory m) {
  __shared__ int count;
  if (thread() == 0) {
    count = 0;
  }
  __syncthreads();
  atomicAdd(&count, 1);
  if (!racy) {
    __syncthreads();
  }
  if (thread() == 63) {
    m.out[0] = count;
  }
}

// The loop of the programming guide starts from a plain read, which the swap then checks.
template <bool racy>
__global__ void compare_and_swap_loop(Memory m) {
  int seen = m.data[0];
  if (racy) {
    atomicExch(m.data, seen + 2);
  } else {
    for (int expected = ~seen; expected != seen;) {
      expected = seen;
      seen = atomicCAS(m.data, expected, expected + 2);
    }
  }
}

// twins.cu launches these two in streams.
template <bool racy>
__global__ void kernels_in_two_streams(Memory m) {
  ++m.data[thread()];
}

template <bool racy>
__global__ void kernel_and_copy(Memory m) {
  m.data[thread()] = thread() + 1;
}
