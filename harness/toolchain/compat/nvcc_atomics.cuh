// nvcc's built-in __nv_atomic_* functions for types of up to 8 bytes, in inline PTX for sm_70 and
// later. clang's __scoped_atomic_* are no help: clang 22 drops their order and scope from `atom`.
#pragma once

#include <type_traits>

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define TWINPTX_CLUSTER ".cluster"
#else
#define TWINPTX_CLUSTER ".gpu"
#endif

// `order` and `scope` are constants wherever nvcc accepts the call, so one branch remains.
#define TWINPTX_SCOPED(head, ...)                              \
  if (scope <= __NV_THREAD_SCOPE_BLOCK) {                      \
    asm volatile(head ".cta" __VA_ARGS__ : "memory");          \
  } else if (scope == __NV_THREAD_SCOPE_CLUSTER) {             \
    asm volatile(head TWINPTX_CLUSTER __VA_ARGS__ : "memory"); \
  } else if (scope == __NV_THREAD_SCOPE_DEVICE) {              \
    asm volatile(head ".gpu" __VA_ARGS__ : "memory");          \
  } else {                                                     \
    asm volatile(head ".sys" __VA_ARGS__ : "memory");          \
  }

// The mapping is that of "Atomics Application Binary Interface" in NVIDIA's PTX writer's guide.
#define TWINPTX_ORDERED(opcode, acquire, release, both, ...) \
  if (order == __NV_ATOMIC_SEQ_CST) {                        \
    TWINPTX_SCOPED("fence.sc", ";" : :)                      \
  }                                                          \
  if (order == __NV_ATOMIC_RELAXED) {                        \
    TWINPTX_SCOPED(opcode ".relaxed", __VA_ARGS__)           \
  } else if (order == __NV_ATOMIC_RELEASE) {                 \
    TWINPTX_SCOPED(opcode release, __VA_ARGS__)              \
  } else if (order == __NV_ATOMIC_ACQ_REL) {                 \
    TWINPTX_SCOPED(opcode both, __VA_ARGS__)                 \
  } else {                                                   \
    TWINPTX_SCOPED(opcode acquire, __VA_ARGS__)              \
  }
#define TWINPTX_ATOM(...) TWINPTX_ORDERED("atom", ".acquire", ".release", ".acq_rel", __VA_ARGS__)

#define TWINPTX_INLINE __device__ __forceinline__
#define TWINPTX_ORDER_AND_SCOPE int order, int scope = __NV_THREAD_SCOPE_SYSTEM

namespace twinptx_atomics {

// Registers have 16 bits or more.
#define TWINPTX_LOAD_AND_STORE(T, Register, type, c)                                         \
  TWINPTX_INLINE T load(const T* at, int order, int scope) {                                 \
    Register old;                                                                            \
    TWINPTX_ORDERED("ld", ".acquire", ".acquire", ".acquire",                                \
                    type " %0, [%1];" : "=" c(old) : "l"(at))                                \
    return old;                                                                              \
  }                                                                                          \
  TWINPTX_INLINE void store(T* at, Register value, int order, int scope) {                   \
    TWINPTX_ORDERED("st", ".relaxed", ".release", ".release", type " [%0], %1;" : : "l"(at), \
                    c(value))                                                                \
  }
#define TWINPTX_COMPARE(T, type, c)                                                                \
  TWINPTX_INLINE T compare(T* at, T expected, T value, int order, int scope) {                     \
    TWINPTX_ATOM(".cas" type " %0, [%1], %2, %3;" : "=" c(value) : "l"(at), c(expected), c(value)) \
    return value;                                                                                  \
  }
#define TWINPTX_UPDATE(name, T, operation, c)                                   \
  TWINPTX_INLINE T name(T* at, T value, int order, int scope) {                 \
    TWINPTX_ATOM(operation " %0, [%1], %2;" : "=" c(value) : "l"(at), c(value)) \
    return value;                                                               \
  }
#define TWINPTX_INTEGER(T, sign, bits, c)           \
  TWINPTX_UPDATE(fetch_add, T, ".add.u" bits, c)    \
  TWINPTX_UPDATE(fetch_and, T, ".and.b" bits, c)    \
  TWINPTX_UPDATE(fetch_or, T, ".or.b" bits, c)      \
  TWINPTX_UPDATE(fetch_xor, T, ".xor.b" bits, c)    \
  TWINPTX_UPDATE(fetch_min, T, ".min" sign bits, c) \
  TWINPTX_UPDATE(fetch_max, T, ".max" sign bits, c)

TWINPTX_LOAD_AND_STORE(unsigned char, unsigned short, ".b8", "h")
TWINPTX_LOAD_AND_STORE(unsigned short, unsigned short, ".b16", "h")
TWINPTX_LOAD_AND_STORE(unsigned, unsigned, ".b32", "r")
TWINPTX_LOAD_AND_STORE(unsigned long, unsigned long, ".b64", "l")
TWINPTX_COMPARE(unsigned short, ".b16", "h")
TWINPTX_COMPARE(unsigned, ".b32", "r")
TWINPTX_COMPARE(unsigned long, ".b64", "l")
TWINPTX_UPDATE(exchange, unsigned, ".exch.b32", "r")
TWINPTX_UPDATE(exchange, unsigned long, ".exch.b64", "l")
TWINPTX_UPDATE(fetch_add, float, ".add.f32", "f")
TWINPTX_UPDATE(fetch_add, double, ".add.f64", "d")
TWINPTX_INTEGER(int, ".s", "32", "r")
TWINPTX_INTEGER(unsigned, ".u", "32", "r")
TWINPTX_INTEGER(long, ".s", "64", "l")
TWINPTX_INTEGER(unsigned long, ".u", "64", "l")
TWINPTX_INTEGER(long long, ".s", "64", "l")
TWINPTX_INTEGER(unsigned long long, ".u", "64", "l")

template <class T>
TWINPTX_INLINE T fetch_sub(T* at, T value, int order, int scope) {
  return fetch_add(at, static_cast<T>(-value), order, scope);
}

template <class T>
using Value = typename std::remove_cv<T>::type;

// The unsigned integer of T's size. With one of another size, the casts below do not compile.
template <class T>
using Bits = typename std::conditional<
    (sizeof(T) < 4), typename std::conditional<sizeof(T) == 1, unsigned char, unsigned short>::type,
    typename std::conditional<sizeof(T) == 4, unsigned, unsigned long>::type>::type;

template <class T>
TWINPTX_INLINE Bits<T> to_bits(const T& value) {
  return __builtin_bit_cast(Bits<T>, value);
}

}  // namespace twinptx_atomics

#define TWINPTX_VALUE twinptx_atomics::Value<T>
#define TWINPTX_AS_BITS(at) (twinptx_atomics::Bits<T>*)(at)
#define TWINPTX_FETCH(name)                                                                     \
  template <class T>                                                                            \
  TWINPTX_INLINE TWINPTX_VALUE __nv_atomic_fetch_##name(T* at, TWINPTX_VALUE value,             \
                                                        TWINPTX_ORDER_AND_SCOPE) {              \
    return twinptx_atomics::fetch_##name((TWINPTX_VALUE*)at, value, order, scope);              \
  }                                                                                             \
  template <class T>                                                                            \
  TWINPTX_INLINE void __nv_atomic_##name(T* at, TWINPTX_VALUE value, TWINPTX_ORDER_AND_SCOPE) { \
    __nv_atomic_fetch_##name(at, value, order, scope);                                          \
  }
TWINPTX_FETCH(add)
TWINPTX_FETCH(sub)
TWINPTX_FETCH(and)
TWINPTX_FETCH(or)
TWINPTX_FETCH(xor)
TWINPTX_FETCH(min)
TWINPTX_FETCH(max)

template <class T>
TWINPTX_INLINE TWINPTX_VALUE __nv_atomic_load_n(T* at, TWINPTX_ORDER_AND_SCOPE) {
  return __builtin_bit_cast(TWINPTX_VALUE,
                            twinptx_atomics::load(TWINPTX_AS_BITS(at), order, scope));
}

template <class T>
TWINPTX_INLINE void __nv_atomic_store_n(T* at, TWINPTX_VALUE value, TWINPTX_ORDER_AND_SCOPE) {
  twinptx_atomics::store(TWINPTX_AS_BITS(at), twinptx_atomics::to_bits(value), order, scope);
}

template <class T>
TWINPTX_INLINE TWINPTX_VALUE __nv_atomic_exchange_n(T* at, TWINPTX_VALUE value,
                                                    TWINPTX_ORDER_AND_SCOPE) {
  return __builtin_bit_cast(
      TWINPTX_VALUE, twinptx_atomics::exchange(TWINPTX_AS_BITS(at), twinptx_atomics::to_bits(value),
                                               order, scope));
}

// One instruction serves success and failure, so it takes both orders.
template <class T>
TWINPTX_INLINE bool __nv_atomic_compare_exchange_n(T* at, TWINPTX_VALUE* expected,
                                                   TWINPTX_VALUE value, bool /*weak*/, int success,
                                                   TWINPTX_ORDER_AND_SCOPE) {
  const bool needs_both =
      success == __NV_ATOMIC_RELEASE && order != __NV_ATOMIC_RELAXED && order < success;
  const int stronger = success > order ? success : order;
  const auto wanted = twinptx_atomics::to_bits(*expected);
  const auto old =
      twinptx_atomics::compare(TWINPTX_AS_BITS(at), wanted, twinptx_atomics::to_bits(value),
                               needs_both ? __NV_ATOMIC_ACQ_REL : stronger, scope);
  if (old != wanted) {
    *expected = __builtin_bit_cast(TWINPTX_VALUE, old);
  }
  return old == wanted;
}

template <class T>
TWINPTX_INLINE void __nv_atomic_load(T* at, TWINPTX_VALUE* result, TWINPTX_ORDER_AND_SCOPE) {
  *result = __nv_atomic_load_n(at, order, scope);
}

template <class T>
TWINPTX_INLINE void __nv_atomic_store(T* at, const TWINPTX_VALUE* value, TWINPTX_ORDER_AND_SCOPE) {
  __nv_atomic_store_n(at, *value, order, scope);
}

template <class T>
TWINPTX_INLINE void __nv_atomic_exchange(T* at, const TWINPTX_VALUE* value, TWINPTX_VALUE* result,
                                         TWINPTX_ORDER_AND_SCOPE) {
  *result = __nv_atomic_exchange_n(at, *value, order, scope);
}

template <class T>
TWINPTX_INLINE bool __nv_atomic_compare_exchange(T* at, TWINPTX_VALUE* expected,
                                                 const TWINPTX_VALUE* value, bool weak, int success,
                                                 TWINPTX_ORDER_AND_SCOPE) {
  return __nv_atomic_compare_exchange_n(at, expected, *value, weak, success, order, scope);
}

TWINPTX_INLINE void __nv_atomic_thread_fence(TWINPTX_ORDER_AND_SCOPE) {
  if (order == __NV_ATOMIC_SEQ_CST) {
    TWINPTX_SCOPED("fence.sc", ";" : :)
  } else if (order != __NV_ATOMIC_RELAXED) {
    TWINPTX_SCOPED("fence.acq_rel", ";" : :)
  }
}

#undef TWINPTX_CLUSTER
#undef TWINPTX_SCOPED
#undef TWINPTX_ORDERED
#undef TWINPTX_ATOM
#undef TWINPTX_INLINE
#undef TWINPTX_ORDER_AND_SCOPE
#undef TWINPTX_LOAD_AND_STORE
#undef TWINPTX_COMPARE
#undef TWINPTX_UPDATE
#undef TWINPTX_INTEGER
#undef TWINPTX_VALUE
#undef TWINPTX_AS_BITS
#undef TWINPTX_FETCH
