// Races on volatile data under flags and locks, with fences of each scope, and races that only
// another order of a lock shows. The clean form of each does what the finding advises.
#pragma once

#include "twin.cuh"

enum class Fence { none, block, device };

template <Fence scope>
__device__ inline void fence() {
  if (scope == Fence::block) {
    __threadfence_block();
  } else if (scope == Fence::device) {
    __threadfence();
  }
}

template <bool racy>
constexpr Fence missing_if = racy ? Fence::none : Fence::device;
template <bool racy>
constexpr Fence narrow_if = racy ? Fence::block : Fence::device;

template <Fence scope = Fence::device>
__device__ inline void lock(int* word) {
  while (atomicCAS(word, 0, 1) != 0) {
  }
  fence<scope>();
}

template <Fence scope = Fence::device>
__device__ inline void unlock(int* word) {
  fence<scope>();
  atomicExch(word, 0);
}

__device__ inline volatile int* loose(int* data) { return data; }

// Volatile data with nothing around it.

template <bool racy>
__global__ void volatile_stores_of_blocks(Memory m) {
  loose(m.data)[racy ? 0 : block()] = block() + 1;
  *loose(m.flags) = 1;
}

template <bool racy>
__global__ void volatile_stores_of_warps(Memory m) {
  if (thread() == 0) {
    *loose(m.data) = 1;
  }
  if (!racy) {
    __syncthreads();
  }
  if (thread() == 32) {
    *loose(m.data) = 2;
  }
}

template <bool racy>
__global__ void volatile_stores_of_lanes(Memory m) {
  loose(m.data)[racy ? thread() / 2 : thread()] = thread();
}

template <bool racy>
__global__ void volatile_counter(Memory m) {
  if (racy) {
    *loose(m.data) = *loose(m.data) + 1;
  } else {
    atomicAdd(m.data, 1);
  }
}

template <bool racy>
__global__ void volatile_store_and_exchange(Memory m) {
  if (racy && block() == 0) {
    *loose(m.data) = 1;
  } else {
    atomicExch(m.data, block() + 1);
  }
}

// A work queue orders nothing, and a look at a bound needs no order.
template <bool racy>
__global__ void bound_of_a_search(Memory m) {
  for (int item = atomicAdd(m.flags, 1); item < 300; item = atomicAdd(m.flags, 1)) {
    if (racy) {
      *loose(m.data) = item;
    } else if (item > *loose(m.data)) {
      atomicMax(m.data, item);
    }
  }
}

// Its readers may see a store that is under way, and then read again.
template <bool racy>
__global__ void sequence_lock(Memory m) {
  if (block() == 0 || (racy && block() == 1)) {
    *loose(m.flags) = 1;
    __threadfence();
    *loose(m.data) = block() + 1;
    __threadfence();
    *loose(m.flags) = 2;
    return;
  }
  int value = 0;
  for (int version = 1; version % 2 != 0 || version != *loose(m.flags);) {
    version = *loose(m.flags);
    __threadfence();
    value = *loose(m.data);
    __threadfence();
  }
  m.out[block()] = value;
}

// Flags. A volatile or atomic access needs no fence after the flag.

template <Fence release, Fence acquire>
__device__ inline void pass_volatile(Memory m, bool is_sender) {
  if (is_sender) {
    *loose(m.data) = 42;
    fence<release>();
    atomicExch(m.flags, 1);
  } else {
    while (atomicExch(m.flags, 0) == 0) {
    }
    fence<acquire>();
    m.out[0] = *loose(m.data);
  }
}

template <bool racy>
__global__ void volatile_message_without_fence(Memory m) {
  pass_volatile<missing_if<racy>, Fence::none>(m, block() == 0);
}

template <bool racy>
__global__ void volatile_message_with_narrow_fence(Memory m) {
  pass_volatile<narrow_if<racy>, Fence::none>(m, block() == 1);
}

template <bool racy>
__global__ void volatile_message_with_narrow_reader(Memory m) {
  pass_volatile<Fence::device, narrow_if<racy>>(m, block() == 0);
}

template <bool racy>
__global__ void volatile_message_between_warps(Memory m) {
  if (thread() % 32 == 0) {
    pass_volatile<racy ? Fence::none : Fence::block, Fence::none>(m, thread() == 32);
  }
}

template <bool racy>
__global__ void volatile_message_that_is_tested(Memory m) {
  if (block() == 0) {
    *loose(m.data) = 42;
    fence<missing_if<racy>>();
    raise_flag(m.flags);
  } else {
    wait_for(m.flags);
    if (*loose(m.data) != 42) {
      atomicAdd(m.out, 1);
    }
  }
}

template <bool racy>
__global__ void volatile_read_behind_the_fence(Memory m) {
  if (block() == 0) {
    __threadfence();
    m.out[0] = *loose(m.data);
    fence<missing_if<racy>>();
    atomicExch(m.flags, 1);
  } else {
    while (atomicAdd(m.flags, 0) == 0) {
    }
    *loose(m.data) = 2;
  }
}

template <bool racy>
__global__ void volatile_message_after_its_flag(Memory m) {
  if (block() == 0) {
    loose(m.data)[racy ? 1 : 0] = 42;
    __threadfence();
    raise_flag(m.flags);
    loose(m.data)[racy ? 0 : 1] = 43;
  } else {
    wait_for(m.flags);
    m.out[0] = *loose(m.data);
  }
}

// From a warp to its neighbour, on to the next block, and to a neighbour there.
template <bool racy>
__global__ void volatile_relay(Memory m) {
  const int turn = global_thread() / 32;
  if (thread() % 32 != 0) {
    return;
  }
  if (turn > 0) {
    wait_for(&m.flags[turn - 1]);
  }
  if (turn == 0 || turn == 3) {
    *loose(m.data) = *loose(m.data) + turn + 1;
  }
  if (turn == 1) {
    fence<narrow_if<racy>>();
  } else {
    __threadfence_block();
  }
  raise_flag(&m.flags[turn]);
}

template <bool racy>
__global__ void volatile_ping_pong(Memory m) {
  for (int round = 0; round < 3; ++round) {
    while (*loose(m.flags) != 2 * round + block()) {
    }
    *loose(m.data) = *loose(m.data) + 1;
    fence<missing_if<racy>>();
    *loose(m.flags) = 2 * round + block() + 1;
  }
}

template <bool racy>
__global__ void flag_told_through_shared_memory(Memory m) {
  __shared__ int is_ready;
  if (block() == 0) {
    loose(m.data)[thread()] = thread() + 1;
    __syncthreads();
    if (thread() == 0) {
      fence<missing_if<racy>>();
      raise_flag(m.flags);
    }
    return;
  }
  do {
    __syncthreads();
    if (thread() == 0) {
      is_ready = *loose(m.flags);
    }
    __syncthreads();
  } while (is_ready == 0);
  m.out[thread()] = loose(m.data)[thread()];
}

template <bool racy>
__global__ void last_block_reads_volatile_total(Memory m) {
  atomicAdd(m.data, block() + 1);
  fence<missing_if<racy>>();
  if (atomicAdd(m.flags, 1) == static_cast<int>(gridDim.x) - 1) {
    m.out[0] = *loose(m.data);
  }
}

template <bool racy>
__global__ void flag_of_block_scope(Memory m) {
  if (block() == 0) {
    *loose(m.data) = 42;
    __threadfence();
    racy ? atomicExch_block(m.flags, 1) : atomicExch(m.flags, 1);
  } else {
    wait_for(m.flags);
    m.out[0] = *loose(m.data);
  }
}

template <bool racy>
__global__ void neither_side_has_a_fence(Memory m) {
  if (block() == 0) {
    m.data[0] = 42;
    fence<missing_if<racy>>();
    raise_flag(m.flags);
  } else {
    wait_for(m.flags);
    fence<missing_if<racy>>();
    m.out[0] = m.data[0];
  }
}

// The fence of block scope is right for what it is there for.
template <bool racy>
__global__ void unrelated_narrow_fence(Memory m) {
  __threadfence_block();
  if (block() == 0) {
    m.data[0] = 42;
    __threadfence();
    raise_flag(m.flags);
  } else {
    wait_for(m.flags);
    fence<missing_if<racy>>();
    m.out[0] = m.data[0];
  }
}

// Locks. These need both fences, whatever they guard.

template <Fence acquire, Fence release>
__device__ inline void store_under_lock(Memory m) {
  lock<acquire>(m.flags);
  *loose(m.data) = global_thread() + 1;
  unlock<release>(m.flags);
}

template <bool racy>
__global__ void lock_without_release(Memory m) {
  store_under_lock<Fence::device, missing_if<racy>>(m);
}

template <bool racy>
__global__ void lock_without_acquire(Memory m) {
  store_under_lock<missing_if<racy>, Fence::device>(m);
}

template <bool racy>
__global__ void lock_with_narrow_release(Memory m) {
  store_under_lock<Fence::device, narrow_if<racy>>(m);
}

template <bool racy>
__global__ void lock_with_narrow_acquire(Memory m) {
  store_under_lock<narrow_if<racy>, Fence::device>(m);
}

template <bool racy>
__global__ void lock_of_lanes_without_release(Memory m) {
  store_under_lock<Fence::block, racy ? Fence::none : Fence::block>(m);
}

template <bool racy>
__global__ void plain_data_without_acquire(Memory m) {
  lock<missing_if<racy>>(m.flags);
  ++m.data[0];
  unlock(m.flags);
}

template <bool racy>
__global__ void lock_freed_by_a_swap(Memory m) {
  lock(m.flags);
  ++m.data[0];
  fence<missing_if<racy>>();
  atomicCAS(m.flags, 1, 0);
}

template <bool racy>
__global__ void test_and_set_lock(Memory m) {
  while (*loose(m.flags) != 0 || atomicExch(m.flags, 1) != 0) {
  }
  fence<missing_if<racy>>();
  *loose(m.data) = *loose(m.data) + 1;
  __threadfence();
  *loose(m.flags) = 0;
}

template <bool racy>
__global__ void ticket_lock(Memory m) {
  const int ticket = atomicAdd(&m.flags[0], 1);
  while (loose(m.flags)[1] != ticket) {
  }
  fence<missing_if<racy>>();
  *loose(m.data) = *loose(m.data) + 1;
  __threadfence();
  loose(m.flags)[1] = ticket + 1;
}

template <bool racy>
__global__ void one_value_under_lock(Memory m) {
  lock(m.flags);
  *loose(m.data) = 1;
  unlock<missing_if<racy>>(m.flags);
}

template <bool racy>
__global__ void petersons_lock(Memory m) {
  const int other = 1 - block();
  loose(m.flags)[block()] = 1;
  __threadfence();
  loose(m.flags)[2] = other;
  __threadfence();
  while (loose(m.flags)[other] != 0 && loose(m.flags)[2] == other) {
  }
  __threadfence();
  *loose(m.data) = *loose(m.data) + 1;
  fence<missing_if<racy>>();
  loose(m.flags)[block()] = 0;
}

template <bool racy>
__global__ void maximum_under_lock(Memory m) {
  lock(m.flags);
  const int mine = block() + 1;
  if (const int best = *loose(m.data); best < mine) {
    *loose(m.data) = mine;
  }
  unlock<missing_if<racy>>(m.flags);
}

template <bool racy>
__global__ void lock_of_block_scope(Memory m) {
  while ((racy ? atomicCAS_block(m.flags, 0, 1) : atomicCAS(m.flags, 0, 1)) != 0) {
  }
  __threadfence();
  *loose(m.data) = block() + 1;
  __threadfence();
  racy ? atomicExch_block(m.flags, 0) : atomicExch(m.flags, 0);
}

template <bool racy>
__global__ void lock_of_two_scopes_in_a_block(Memory m) {
  if (thread() == 0) {
    store_under_lock<Fence::device, Fence::device>(m);
  } else if (thread() == 32) {
    while (atomicCAS_block(m.flags, 0, 1) != 0) {
    }
    __threadfence_block();
    *loose(m.data) = 7;
    fence<racy ? Fence::none : Fence::block>();
    atomicExch_block(m.flags, 0);
  }
}

template <bool racy>
__global__ void lock_for_a_whole_block(Memory m) {
  if (thread() == 0) {
    lock<missing_if<racy>>(m.flags);
  }
  __syncthreads();
  loose(m.data)[thread()] = block() + 1;
  __syncthreads();
  if (thread() == 0) {
    unlock(m.flags);
  }
}

template <bool racy>
__global__ void one_side_takes_no_lock(Memory m) {
  if (racy && block() == 1) {
    *loose(m.data) = 7;
  } else {
    store_under_lock<Fence::device, Fence::device>(m);
  }
}

// In the usual order, the lock happens to lie between the two accesses of each of these.

template <bool racy>
__device__ inline void read_around_lock(Memory m, bool is_writer) {
  lock(m.flags);
  if (is_writer) {
    *loose(m.data) = 1;
  } else if (!racy) {
    m.out[0] = *loose(m.data);
  }
  unlock(m.flags);
  if (racy && !is_writer) {
    m.out[0] = *loose(m.data);
  }
}

template <bool racy>
__global__ void read_after_unlock(Memory m) {
  read_around_lock<racy>(m, block() == 0);
}

template <bool racy>
__global__ void warp_reads_after_unlock(Memory m) {
  if (thread() % 32 == 0) {
    read_around_lock<racy>(m, thread() == 0);
  }
}

template <bool racy>
__global__ void lane_reads_after_unlock(Memory m) {
  read_around_lock<racy>(m, thread() == 0);
}

template <bool racy>
__global__ void store_before_lock(Memory m) {
  if (racy && block() == 0) {
    m.data[0] = 5;
  }
  lock(m.flags);
  if (block() == 1) {
    m.out[0] = m.data[0];
  } else if (!racy) {
    m.data[0] = 5;
  }
  unlock(m.flags);
}

template <bool racy>
__global__ void first_holder_needs_no_acquire(Memory m) {
  if (block() == 0) {
    store_under_lock<missing_if<racy>, Fence::device>(m);
  } else {
    store_under_lock<Fence::device, Fence::device>(m);
  }
}
