// Races around flags, locks and tickets: fences, their scopes, and release and acquire.
#pragma once

#include <cuda/atomic>

#include "twin.cuh"

template <bool racy>
__global__ void fence_before_flag(Memory m) {
  if (block() == 0) {
    m.data[0] = 5;
    if (!racy) {
      __threadfence();
    }
    raise_flag(m.flags);
  } else {
    wait_for(m.flags);
    __threadfence();
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void fence_after_flag(Memory m) {
  if (block() == 1) {
    m.data[0] = 5;
    __threadfence();
    raise_flag(m.flags);
  } else {
    wait_for(m.flags);
    if (!racy) {
      __threadfence();
    }
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void write_after_fence(Memory m) {
  if (block() == 0) {
    m.data[racy ? 1 : 0] = 5;
    __threadfence();
    m.data[racy ? 0 : 1] = 6;
    atomicExch(m.flags, 1);
  } else {
    while (atomicAdd(m.flags, 0) == 0) {
    }
    __threadfence();
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void block_fence_across_blocks(Memory m) {
  if (block() == 0) {
    m.data[0] = 5;
    racy ? __threadfence_block() : __threadfence();
    atomicExch(m.flags, 1);
  } else {
    wait_for(m.flags);
    __threadfence();
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void block_fence_in_reader(Memory m) {
  if (block() == 0) {
    m.data[0] = 5;
    __threadfence_system();
    raise_flag(m.flags);
  } else {
    wait_for(m.flags);
    racy ? __threadfence_block() : __threadfence();
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void flag_between_warps(Memory m) {
  __shared__ int flag;
  __shared__ int message;
  if (thread() == 0) {
    flag = message = 0;
  }
  __syncthreads();
  if (thread() == 32) {
    message = m.data[0] + 5;
    if (!racy) {
      __threadfence_block();
    }
    raise_flag(&flag);
  } else if (thread() == 0) {
    wait_for(&flag);
    __threadfence_block();
    m.out[0] = message;
  }
}

template <bool racy>
__global__ void flag_for_whole_block(Memory m) {
  if (block() == 0) {
    m.data[thread()] = thread() + 1;
    __threadfence();
    if (!racy) {
      __syncthreads();
    }
    if (thread() == 0) {
      raise_flag(m.flags);
    }
  } else {
    if (thread() == 0) {
      wait_for(m.flags);
      __threadfence();
    }
    __syncthreads();
    m.out[thread()] = m.data[thread()];
  }
}

template <bool racy>
__global__ void flag_passed_along(Memory m) {
  if (block() == 0) {
    m.data[0] = 5;
  } else {
    wait_for(&m.flags[block() - 1]);
  }
  if (!racy || block() != 1) {
    __threadfence();
  }
  if (block() == 2) {
    m.out[0] = m.data[0];
  }
  raise_flag(&m.flags[block()]);
}

template <bool racy>
__global__ void wrong_flag(Memory m) {
  if (block() < 2) {
    m.data[block()] = 5;
    __threadfence();
    raise_flag(&m.flags[block()]);
  } else {
    wait_for(&m.flags[racy ? 1 : 0]);
    __threadfence();
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void release_and_acquire(Memory m) {
  const cuda::atomic_ref<int, cuda::thread_scope_device> flag(*m.flags);
  if (block() == 0) {
    m.data[0] = 5;
    flag.store(1, racy ? cuda::memory_order_relaxed : cuda::memory_order_release);
  } else {
    while (flag.load(cuda::memory_order_acquire) == 0) {
    }
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void release_of_block_scope(Memory m) {
  constexpr auto scope = racy ? cuda::thread_scope_block : cuda::thread_scope_device;
  const cuda::atomic_ref<int, scope> flag(*m.flags);
  if (block() == 0) {
    m.data[0] = 5;
    flag.store(1, cuda::memory_order_release);
  } else if (flag.load(cuda::memory_order_acquire) != 0) {
    m.out[0] = m.data[0];
  }
}

template <bool racy>
__global__ void spin_lock(Memory m) {
  while (atomicCAS(m.flags, 0, 1) != 0) {
  }
  __threadfence();
  ++m.data[0];
  if (!racy) {
    __threadfence();
  }
  atomicExch(m.flags, 0);
}

template <bool racy>
__global__ void lock_for_each_block(Memory m) {
  int* lock = &m.flags[racy ? block() : 0];
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  ++m.data[0];
  __threadfence();
  atomicExch(lock, 0);
}

template <bool racy>
__global__ void lock_in_shared_memory(Memory m) {
  __shared__ int lock;
  __shared__ int total;
  if (thread() == 0) {
    lock = total = 0;
  }
  __syncthreads();
  if (!racy || thread() != 40) {
    while (atomicCAS_block(&lock, 0, 1) != 0) {
    }
  }
  __threadfence_block();
  ++total;
  __threadfence_block();
  if (!racy || thread() != 40) {
    atomicExch_block(&lock, 0);
  }
  __syncthreads();
  m.out[thread()] = total;
}

template <bool racy>
__global__ void last_block_sums(Memory m) {
  __shared__ bool is_last;
  if (thread() == 0) {
    m.data[block()] = block() + 1;
    if (!racy) {
      __threadfence();
    }
    is_last = atomicInc(reinterpret_cast<unsigned*>(m.flags), gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last) {
    m.out[thread()] = m.data[thread()];
    if (thread() == 0) {
      m.flags[0] = 0;
    }
  }
}

template <bool racy>
__global__ void handmade_grid_barrier(Memory m) {
  m.data[global_thread()] = thread() + 1;
  if (!racy) {
    __syncthreads();
  }
  if (thread() == 0) {
    __threadfence();
    atomicAdd(m.flags, 1);
    while (*static_cast<volatile int*>(m.flags) < static_cast<int>(gridDim.x)) {
    }
    __threadfence();
  }
  __syncthreads();
  m.out[global_thread()] = m.data[global_thread() ^ 64];
}
