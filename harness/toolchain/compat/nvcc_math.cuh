// The functions of CUDA's math API that clang lacks, or declares and never defines.
#pragma once

#include <cmath>
#include <cstring>
#include <type_traits>

// clang declares these two as static, and libdevice has them.
static __device__ __forceinline__ double nan(const char* tag) {
  return __nv_nan(reinterpret_cast<const signed char*>(tag));
}
static __device__ __forceinline__ float nanf(const char* tag) {
  return __nv_nanf(reinterpret_cast<const signed char*>(tag));
}

template <class = void>
__device__ inline int __signbit(double x) {
  return __signbitd(x);
}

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

// The arithmetic on pairs of floats that came with sm_100.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
#define TWINPTX_COMPAT_BITS(pair) "l"(__builtin_bit_cast(unsigned long, pair))
#define TWINPTX_COMPAT_PACKED(opcode, operands, ...)               \
  unsigned long bits;                                              \
  if (__nvvm_reflect("__CUDA_FTZ")) {                              \
    asm(opcode ".ftz.f32x2 " operands : "=l"(bits) : __VA_ARGS__); \
  } else {                                                         \
    asm(opcode ".f32x2 " operands : "=l"(bits) : __VA_ARGS__);     \
  }                                                                \
  return __builtin_bit_cast(float2, bits);
#define TWINPTX_COMPAT_BINARY(name, suffix, rounding)                                \
  template <class = void>                                                            \
  __device__ inline float2 __f##name##2_##suffix(float2 x, float2 y) {               \
    TWINPTX_COMPAT_PACKED(#name "." rounding, "%0, %1, %2;", TWINPTX_COMPAT_BITS(x), \
                          TWINPTX_COMPAT_BITS(y))                                    \
  }
#define TWINPTX_COMPAT_ROUNDED(suffix, rounding)                                      \
  TWINPTX_COMPAT_BINARY(add, suffix, rounding)                                        \
  TWINPTX_COMPAT_BINARY(mul, suffix, rounding)                                        \
  template <class = void>                                                             \
  __device__ inline float2 __ffma2_##suffix(float2 x, float2 y, float2 z) {           \
    TWINPTX_COMPAT_PACKED("fma." rounding, "%0, %1, %2, %3;", TWINPTX_COMPAT_BITS(x), \
                          TWINPTX_COMPAT_BITS(y), TWINPTX_COMPAT_BITS(z))             \
  }
TWINPTX_COMPAT_ROUNDED(rn, "rn")
TWINPTX_COMPAT_ROUNDED(rz, "rz")
TWINPTX_COMPAT_ROUNDED(rd, "rm")
TWINPTX_COMPAT_ROUNDED(ru, "rp")
#undef TWINPTX_COMPAT_BITS
#undef TWINPTX_COMPAT_PACKED
#undef TWINPTX_COMPAT_BINARY
#undef TWINPTX_COMPAT_ROUNDED
#endif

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

// nvcc overloads these for float on the host too. Any other argument still converts to double.
#define TWINPTX_COMPAT_IF_FLOAT(Result) \
  template <class T>                    \
  __host__ inline typename std::enable_if<std::is_same<T, float>::value, Result>::type
TWINPTX_COMPAT_IF_FLOAT(float) exp10(T x) { return exp10f(x); }
TWINPTX_COMPAT_IF_FLOAT(float) erfinv(T x) { return erfinvf(x); }
TWINPTX_COMPAT_IF_FLOAT(float) j0(T x) { return j0f(x); }
TWINPTX_COMPAT_IF_FLOAT(float) j1(T x) { return j1f(x); }
TWINPTX_COMPAT_IF_FLOAT(float) jn(int n, T x) { return jnf(n, x); }
TWINPTX_COMPAT_IF_FLOAT(float) y0(T x) { return y0f(x); }
TWINPTX_COMPAT_IF_FLOAT(float) y1(T x) { return y1f(x); }
TWINPTX_COMPAT_IF_FLOAT(float) yn(int n, T x) { return ynf(n, x); }
TWINPTX_COMPAT_IF_FLOAT(void) sincos(float x, T* sine, T* cosine) { sincosf(x, sine, cosine); }
#undef TWINPTX_COMPAT_IF_FLOAT

// clang reads the toolkit's DPX functions, such as __vimax3_s32, for the device alone. Read as by a
// host compiler, the same header gives the host's.
#pragma push_macro("__CUDACC__")
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDACC__
#undef __CUDA_ARCH__
#undef __CUDA_AND_AT_LEAST_SM_70__
#undef __CUDA_AND_AT_LEAST_SM_75__
#undef __DEVICE_FUNCTIONS_HPP__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#define __DEVICE_HOST_FUNCTIONS_STATIC_DECL__ static inline __host__
#define __internal_cast_u2s twinptx_cast_u2s
#include <crt/device_functions.hpp>
#undef __internal_cast_u2s
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDACC__")

// nvcc's headers bring in <math.h>, and with it the host's global isfinite and its kin.
#include <math.h>
