// The faults that tests/mutation/run plants in the shipped kernels.
#pragma once

// 300 values that are all alive at once, where a thread has at most 255 registers.
__device__ __forceinline__ void spill() {
  constexpr int count = 300;
  static volatile unsigned ballast[count];
  unsigned held[count];
#pragma unroll
  for (int i = 0; i < count; ++i) {
    held[i] = ballast[i];
  }
#pragma unroll
  for (int i = 0; i < count; ++i) {
    ballast[i] = held[count - 1 - i];
  }
}

// The same value, read in single bytes that no compiler may merge.
template <class Value>
__device__ __forceinline__ Value narrowly(const Value& from) {
  union {
    Value value;
    unsigned char bytes[sizeof(Value)];
  } to{};
#pragma unroll
  for (unsigned i = 0; i < sizeof(Value); ++i) {
    to.bytes[i] = reinterpret_cast<const volatile unsigned char*>(&from)[i];
  }
  return to.value;
}
