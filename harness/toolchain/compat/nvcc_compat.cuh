// Lets clang build code that relies on what only nvcc declares. twinptx force-includes it when a
// plain clang build fails, and a real clang build can do the same with -include.
#pragma once

#include <cmath>
#include <ctime>

#include "nvcc_atomics.cuh"

// clang has few of the cache-hint loads and stores. The toolkit's own are inline PTX, so they work
// as they are, in a namespace that keeps them apart from the ones that clang does have.
namespace twinptx_compat {
#undef __SM_32_INTRINSICS_HPP__
#include <sm_32_intrinsics.hpp>

template <class T>
struct Same {
  typedef T Type;
};
}  // namespace twinptx_compat

// As templates, these lose to any overload that clang or cuda_fp16.h declares.
#define TWINPTX_COMPAT_LOAD(name)                                                            \
  template <class T>                                                                         \
  __device__ inline auto name(const T* address) -> decltype(twinptx_compat::name(address)) { \
    return twinptx_compat::name(address);                                                    \
  }
#define TWINPTX_COMPAT_STORE(name)                                                      \
  template <class T>                                                                    \
  __device__ inline auto name(T* address, typename twinptx_compat::Same<T>::Type value) \
      -> decltype(twinptx_compat::name(address, value)) {                               \
    twinptx_compat::name(address, value);                                               \
  }
TWINPTX_COMPAT_LOAD(__ldca)
TWINPTX_COMPAT_LOAD(__ldcg)
TWINPTX_COMPAT_LOAD(__ldcs)
TWINPTX_COMPAT_LOAD(__ldcv)
TWINPTX_COMPAT_LOAD(__ldlu)
TWINPTX_COMPAT_STORE(__stcg)
TWINPTX_COMPAT_STORE(__stcs)
TWINPTX_COMPAT_STORE(__stwb)
TWINPTX_COMPAT_STORE(__stwt)
#undef TWINPTX_COMPAT_LOAD
#undef TWINPTX_COMPAT_STORE

template <class = void>
__device__ inline float __tanhf(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// From CUDA 12.8, the toolkit's __nv_bswap32 and its kin call these, which nvcc has built in.
#define TWINPTX_COMPAT_BSWAP(bits, T)                                                              \
  extern "C" __device__ inline T __nv_bswap##bits##_impl(T x) { return __builtin_bswap##bits(x); } \
  __host__ inline T __nv_bswap##bits(T x) { return __builtin_bswap##bits(x); }
TWINPTX_COMPAT_BSWAP(16, unsigned short)
TWINPTX_COMPAT_BSWAP(32, unsigned)
TWINPTX_COMPAT_BSWAP(64, unsigned long long)
#undef TWINPTX_COMPAT_BSWAP

// nvcc declares min and max for the host too, mixed signs and precisions included.
#define TWINPTX_COMPAT_MIN_MAX(Result, A, B)                                     \
  __host__ inline Result min(A a, B b) { return (Result)b < (Result)a ? b : a; } \
  __host__ inline Result max(A a, B b) { return (Result)a < (Result)b ? b : a; }
#define TWINPTX_COMPAT_INTEGERS(T)                           \
  TWINPTX_COMPAT_MIN_MAX(T, T, T)                            \
  TWINPTX_COMPAT_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  TWINPTX_COMPAT_MIN_MAX(unsigned T, T, unsigned T)          \
  TWINPTX_COMPAT_MIN_MAX(unsigned T, unsigned T, T)
TWINPTX_COMPAT_INTEGERS(int)
TWINPTX_COMPAT_INTEGERS(long)
TWINPTX_COMPAT_INTEGERS(long long)
#undef TWINPTX_COMPAT_INTEGERS
#undef TWINPTX_COMPAT_MIN_MAX
#define TWINPTX_COMPAT_PREFIXED(prefix, T)                      \
  __host__ inline T prefix##min(T a, T b) { return min(a, b); } \
  __host__ inline T prefix##max(T a, T b) { return max(a, b); }
TWINPTX_COMPAT_PREFIXED(u, unsigned)
TWINPTX_COMPAT_PREFIXED(ll, long long)
TWINPTX_COMPAT_PREFIXED(ull, unsigned long long)
#undef TWINPTX_COMPAT_PREFIXED
__host__ inline float min(float a, float b) { return fminf(a, b); }
__host__ inline float max(float a, float b) { return fmaxf(a, b); }
__host__ inline double min(double a, double b) { return fmin(a, b); }
__host__ inline double max(double a, double b) { return fmax(a, b); }
__host__ inline double min(float a, double b) { return fmin(double(a), b); }
__host__ inline double max(float a, double b) { return fmax(double(a), b); }
__host__ inline double min(double a, float b) { return fmin(a, double(b)); }
__host__ inline double max(double a, float b) { return fmax(a, double(b)); }

// nvcc's headers bring in <math.h>, and with it the host's global isfinite and its kin.
#include <math.h>
