// nvcc's built-in __nv_atomic_* functions, and the atomics that clang lacks, in inline PTX for
// sm_70 and later. clang's __scoped_atomic_* are no help: clang 22 drops their order and scope from
// `atom`.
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

// Inline PTX has no operand of 16 bytes under every clang, so one passes as two halves.
using Wide = unsigned __int128;
#define TWINPTX_HALVES(value) "l"((unsigned long)(value)), "l"((unsigned long)((value) >> 64))

TWINPTX_INLINE Wide load(const Wide* at, int order, int scope) {
  unsigned long low, high;
  TWINPTX_ORDERED("{ .reg .b128 old; ld", ".acquire", ".acquire", ".acquire",
                  ".b128 old, [%2]; mov.b128 {%0, %1}, old; }" : "=l"(low), "=l"(high) : "l"(at))
  return Wide(high) << 64 | low;
}

TWINPTX_INLINE void store(Wide* at, Wide value, int order, int scope){
    TWINPTX_ORDERED("{ .reg .b128 value; mov.b128 value, {%1, %2}; st", ".relaxed", ".release",
                    ".release", ".b128 [%0], value; }" : : "l"(at), TWINPTX_HALVES(value))}

TWINPTX_INLINE Wide exchange(Wide* at, Wide value, int order, int scope) {
  unsigned long low, high;
  TWINPTX_ORDERED("{ .reg .b128 old, value; mov.b128 value, {%3, %4}; atom", ".acquire", ".release",
                  ".acq_rel", ".exch.b128 old, [%2], value; mov.b128 {%0, %1}, old; }" : "=l"(low),
                  "=l"(high) : "l"(at), TWINPTX_HALVES(value))
  return Wide(high) << 64 | low;
}

TWINPTX_INLINE Wide compare(Wide* at, Wide expected, Wide value, int order, int scope) {
  unsigned long low, high;
  TWINPTX_ORDERED(
      "{ .reg .b128 old, expected, value; mov.b128 expected, {%3, %4}; mov.b128 value, {%5, %6}; "
      "atom",
      ".acquire", ".release", ".acq_rel",
      ".cas.b128 old, [%2], expected, value; mov.b128 {%0, %1}, old; }" : "=l"(low),
      "=l"(high) : "l"(at), TWINPTX_HALVES(expected), TWINPTX_HALVES(value))
  return Wide(high) << 64 | low;
}

template <class T>
TWINPTX_INLINE T fetch_sub(T* at, T value, int order, int scope) {
  return fetch_add(at, static_cast<T>(-value), order, scope);
}

template <class T>
using Value = typename std::remove_cv<T>::type;

template <int bytes>
struct Unsigned;
template <>
struct Unsigned<1> {
  using Type = unsigned char;
};
template <>
struct Unsigned<2> {
  using Type = unsigned short;
};
template <>
struct Unsigned<4> {
  using Type = unsigned;
};
template <>
struct Unsigned<8> {
  using Type = unsigned long;
};
template <>
struct Unsigned<16> {
  using Type = Wide;
};

template <class T>
using Bits = typename Unsigned<sizeof(T)>::Type;

// What arithmetic on a T is done in. nvcc does not scale what it adds to a pointer.
template <class T, bool = std::is_enum<T>::value>
struct Number {
  using Type = T;
};
template <class T>
struct Number<T, true> {
  using Type = typename std::underlying_type<T>::type;
};
template <class T>
struct Number<T*, false> {
  using Type = unsigned long;
};

// T, if it is one of those that atomicCAS and atomicExch take as 16 bytes.
template <class T>
using IfWide = typename std::enable_if<
    sizeof(T) == 16 && alignof(T) >= 16 && std::is_trivially_copyable<T>::value, T>::type;

template <class T>
TWINPTX_INLINE Bits<T> to_bits(const T& value) {
  Bits<T> bits;
  __builtin_memcpy(&bits, __builtin_addressof(value), sizeof bits);
  return bits;
}

}  // namespace twinptx_atomics

#define TWINPTX_VALUE twinptx_atomics::Value<T>
#define TWINPTX_AS_BITS(at) (twinptx_atomics::Bits<T>*)(at)
#define TWINPTX_BITS_AT(at) twinptx_atomics::to_bits(*(const TWINPTX_VALUE*)(at))
#define TWINPTX_FETCH(name)                                                                        \
  template <class T>                                                                               \
  TWINPTX_INLINE TWINPTX_VALUE __nv_atomic_fetch_##name(T* at, TWINPTX_VALUE value,                \
                                                        TWINPTX_ORDER_AND_SCOPE) {                 \
    using Number = typename twinptx_atomics::Number<TWINPTX_VALUE>::Type;                          \
    return (TWINPTX_VALUE)twinptx_atomics::fetch_##name((Number*)at, (Number)value, order, scope); \
  }                                                                                                \
  template <class T>                                                                               \
  TWINPTX_INLINE void __nv_atomic_##name(T* at, TWINPTX_VALUE value, TWINPTX_ORDER_AND_SCOPE) {    \
    __nv_atomic_fetch_##name(at, value, order, scope);                                             \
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

// The generic forms move bytes. Any of their pointers may be to a volatile object.
template <class T, class Result>
TWINPTX_INLINE void __nv_atomic_load(T* at, Result* result, TWINPTX_ORDER_AND_SCOPE) {
  const auto old = twinptx_atomics::load(TWINPTX_AS_BITS(at), order, scope);
  __builtin_memcpy((TWINPTX_VALUE*)result, &old, sizeof old);
}

template <class T, class Operand>
TWINPTX_INLINE void __nv_atomic_store(T* at, Operand* value, TWINPTX_ORDER_AND_SCOPE) {
  twinptx_atomics::store(TWINPTX_AS_BITS(at), TWINPTX_BITS_AT(value), order, scope);
}

template <class T, class Operand, class Result>
TWINPTX_INLINE void __nv_atomic_exchange(T* at, Operand* value, Result* result,
                                         TWINPTX_ORDER_AND_SCOPE) {
  const auto old =
      twinptx_atomics::exchange(TWINPTX_AS_BITS(at), TWINPTX_BITS_AT(value), order, scope);
  __builtin_memcpy((TWINPTX_VALUE*)result, &old, sizeof old);
}

template <class T, class Expected, class Operand>
TWINPTX_INLINE bool __nv_atomic_compare_exchange(T* at, Expected* expected, Operand* value,
                                                 bool weak, int success, TWINPTX_ORDER_AND_SCOPE) {
  auto old = TWINPTX_BITS_AT(expected);
  if (__nv_atomic_compare_exchange_n(TWINPTX_AS_BITS(at), &old, TWINPTX_BITS_AT(value), weak,
                                     success, order, scope)) {
    return true;
  }
  __builtin_memcpy((TWINPTX_VALUE*)expected, &old, sizeof old);
  return false;
}

TWINPTX_INLINE void __nv_atomic_thread_fence(TWINPTX_ORDER_AND_SCOPE) {
  if (order == __NV_ATOMIC_SEQ_CST) {
    TWINPTX_SCOPED("fence.sc", ";" : :)
  } else if (order != __NV_ATOMIC_RELAXED) {
    TWINPTX_SCOPED("fence.acq_rel", ";" : :)
  }
}

#define TWINPTX_WIDE(suffix, scope)                                                         \
  template <class T>                                                                        \
  TWINPTX_INLINE twinptx_atomics::IfWide<T> atomicCAS##suffix(T* at, T expected, T value) { \
    return __builtin_bit_cast(                                                              \
        T, twinptx_atomics::compare(TWINPTX_AS_BITS(at), TWINPTX_BITS_AT(&expected),        \
                                    TWINPTX_BITS_AT(&value), __NV_ATOMIC_RELAXED, scope));  \
  }                                                                                         \
  template <class T>                                                                        \
  TWINPTX_INLINE twinptx_atomics::IfWide<T> atomicExch##suffix(T* at, T value) {            \
    return __nv_atomic_exchange_n(at, value, __NV_ATOMIC_RELAXED, scope);                   \
  }
TWINPTX_WIDE(, __NV_THREAD_SCOPE_DEVICE)
TWINPTX_WIDE(_block, __NV_THREAD_SCOPE_BLOCK)
TWINPTX_WIDE(_system, __NV_THREAD_SCOPE_SYSTEM)

// The toolkit's atomicCAS of 16 bits calls this.
#if __clang_major__ < 20
extern "C" __device__ inline unsigned short __usAtomicCAS(unsigned short* at,
                                                          unsigned short expected,
                                                          unsigned short value) {
  return twinptx_atomics::compare(at, expected, value, __NV_ATOMIC_RELAXED,
                                  __NV_THREAD_SCOPE_DEVICE);
}
#endif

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
#undef TWINPTX_HALVES
#undef TWINPTX_BITS_AT
#undef TWINPTX_WIDE
