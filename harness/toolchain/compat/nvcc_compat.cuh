// Lets clang build code that relies on what only nvcc declares. twinptx force-includes it when a
// plain clang build fails, and a real clang build can do the same with -include.
//
// Many functions here are templates only so that they lose to a definition of clang's or the
// user's.
#pragma once

#include <ctime>

#include "nvcc_atomics.cuh"
#include "nvcc_math.cuh"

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

// The toolkit's __isGridConstant calls this, which nvcc has built in.
extern "C" __device__ inline unsigned __nv_isGridConstant_impl(const void* address) {
  unsigned result;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(result)
      : "l"(address));
  return result;
}

extern "C" __device__ void* __cuda_syscall_aligned_malloc(size_t size, size_t alignment);
template <class = void>
__device__ inline void* __nv_aligned_device_malloc(size_t size, size_t alignment) {
  return __cuda_syscall_aligned_malloc(size, alignment);
}

// Under clang a device lambda has an ordinary closure type.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

// Cooperative groups offer clusters to nvcc alone, unless they are told that the intrinsics exist.
#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
#endif
