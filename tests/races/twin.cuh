// A twin is one kernel in two forms: with `racy` set it has a data race, and without it has none.
#pragma once

// All of it starts as zeros.
struct Memory {
  int* data;
  int* flags;
  int* out;  // one element for each thread
};

__device__ inline int thread() { return static_cast<int>(threadIdx.x); }
__device__ inline int block() { return static_cast<int>(blockIdx.x); }
__device__ inline int global_thread() { return block() * static_cast<int>(blockDim.x) + thread(); }

__device__ inline void wait_for(const volatile int* flag) {
  while (*flag == 0) {
  }
}
__device__ inline void raise_flag(volatile int* flag) { *flag = 1; }
