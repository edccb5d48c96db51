// Integer arithmetic (PTX ISA 9.7.1).
#include <algorithm>
#include <limits>

#include "emulator/ptx/operations/binding.h"

namespace twinptx::emulator::semantics {
namespace {
namespace integer {

template <class T, class Signed, class NotSigned>
using BySign = std::conditional_t<std::is_signed_v<T>, Signed, NotSigned>;
// Twice as wide as T.
template <class T>
using Wide = std::conditional_t<
    sizeof(T) == 2, BySign<T, S32, U32>,
    std::conditional_t<sizeof(T) == 4, BySign<T, S64, U64>, BySign<T, S128, U128>>>;

// Arithmetic on this wraps, without a promotion to int.
template <class T>
Cell<T> wrapping(T a) {
  return static_cast<Cell<T>>(a);
}

template <class T>
T add(T a, T b) {
  return static_cast<T>(wrapping(a) + wrapping(b));
}
template <class T>
T sub(T a, T b) {
  return static_cast<T>(wrapping(a) - wrapping(b));
}
template <class T>
T neg(T a) {
  return sub(T{0}, a);
}
template <class T>
T abs(T a) {
  return a < 0 ? neg(a) : a;
}
template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
T min_relu(T a, T b) {
  return max(min(a, b), T{0});
}
template <class T>
T max_relu(T a, T b) {
  return max(max(a, b), T{0});
}
template <class T>
T mul_lo(T a, T b) {
  return static_cast<T>(wrapping(a) * wrapping(b));
}
template <class T>
Wide<T> mul_wide(T a, T b) {
  return Wide<T>{a} * Wide<T>{b};
}
template <class T>
T mul_hi(T a, T b) {
  return static_cast<T>(mul_wide(a, b) >> width_of<T>);
}
template <class T>
T sad(T a, T b, T c) {
  return add(sub(max(a, b), min(a, b)), c);
}

template <auto multiply, class T, class Sum = T>
Sum mad(T a, T b, Sum c) {
  return add(multiply(a, b), c);
}

// The ISA leaves division by zero to the machine. An H200 gives all ones.
template <class T>
T div(T a, T b) {
  if (b == 0) {
    return static_cast<T>(-1);
  }
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? neg(a) : static_cast<T>(a / b);
}

template <class T>
T rem(T a, T b) {
  return b == 0 ? static_cast<T>(-1) : sub(a, mul_lo(div(a, b), b));
}

S32 saturated(S64 value) {
  using Limits = std::numeric_limits<S32>;
  return static_cast<S32>(std::clamp<S64>(value, Limits::min(), Limits::max()));
}

S32 add_sat(S32 a, S32 b) { return saturated(S64{a} + b); }
S32 sub_sat(S32 a, S32 b) { return saturated(S64{a} - b); }

template <auto multiply>
S32 mad_sat(S32 a, S32 b, S32 c) {
  return add_sat(multiply(a, b), c);
}

template <class T, unsigned shift>
T mul24(T a, T b) {
  constexpr bool is_signed = std::is_signed_v<T>;
  return static_cast<T>(extended(a, 24, is_signed) * extended(b, 24, is_signed) >> shift);
}

// dp4a, and dp2a from byte `first` of b.
template <class A, class B, unsigned count, unsigned first>
U32 dot_product(A a, B b, U32 c) {
  constexpr unsigned bits = 32 / count;
  for (unsigned at = 0; at < count; ++at) {
    c += static_cast<U32>(extended(a >> (at * bits), bits, std::is_signed_v<A>) *
                          extended(b >> ((first + at) * 8), 8, std::is_signed_v<B>));
  }
  return c;
}

template <class T, T (*function)(T, T)>
U32 pairwise(U32 a, U32 b) {
  const auto half = [&](unsigned shift) {
    const T result = function(static_cast<T>(a >> shift), static_cast<T>(b >> shift));
    return U32{static_cast<U16>(result)} << shift;
  };
  return half(0) | half(16);
}

// Operations whose bits do not depend on the sign.
template <class T>
void add_wrapping(Table& table, std::string_view types) {
  table.hot<add<T>>("add", types);
  table.hot<sub<T>>("sub", types);
  table.hot<neg<T>>("neg", types);
  table.hot<mul_lo<T>>("mul.lo", types);
  table.hot<mad<mul_lo<T>, T>>("mad.lo", types);
}

template <class T>
void add_by_sign(Table& table, std::string_view type) {
  if constexpr (sizeof(T) == 4) {
    table.hot<min<T>>("min", type);
    table.hot<max<T>>("max", type);
    table.hot<mul_hi<T>>("mul.hi", type);
    table.hot<mul_wide<T>>("mul.wide", type);
    table.hot<mad<mul_wide<T>, T, Wide<T>>>("mad.wide", type);
    table.rare<mul24<T, 0>>("mul24.lo", type);
    table.rare<mul24<T, 16>>("mul24.hi", type);
    table.rare<mad<mul24<T, 0>, T>>("mad24.lo", type);
    table.rare<mad<mul24<T, 16>, T>>("mad24.hi", type);
  } else {
    table.rare<min<T>>("min", type);
    table.rare<max<T>>("max", type);
    table.rare<mul_hi<T>>("mul.hi", type);
  }
  if constexpr (sizeof(T) == 2) {
    table.rare<mul_wide<T>>("mul.wide", type);
    table.rare<mad<mul_wide<T>, T, Wide<T>>>("mad.wide", type);
  }
  if constexpr (std::is_signed_v<T>) {
    table.rare<abs<T>>("abs", type);
  }
  table.rare<mad<mul_hi<T>, T>>("mad.hi", type);
  table.rare<sad<T>>("sad", type);
  table.rare<div<T>>("div", type);
  table.rare<rem<T>>("rem", type);
}

template <class A, class B>
void add_dot_products(Table& table, std::string_view types) {
  table.rare<dot_product<A, B, 4, 0>>("dp4a", types);
  table.rare<dot_product<A, B, 2, 0>>("dp2a.lo", types);
  table.rare<dot_product<A, B, 2, 2>>("dp2a.hi", types);
}

void add_saturating_and_packed(Table& table) {
  table.rare<add_sat>("add.sat", ".s32");
  table.rare<sub_sat>("sub.sat", ".s32");
  table.rare<mad_sat<mul_hi<S32>>>("mad.hi.sat", ".s32");
  table.rare<mad_sat<mul24<S32, 16>>>("mad24.hi.sat", ".s32");
  table.rare<min_relu<S32>>("min.relu", ".s32");
  table.rare<max_relu<S32>>("max.relu", ".s32");
  table.rare<pairwise<U16, add>>("add", ".u16x2 .s16x2");
  table.rare<pairwise<U16, min>>("min", ".u16x2");
  table.rare<pairwise<U16, max>>("max", ".u16x2");
  table.rare<pairwise<S16, min>>("min", ".s16x2");
  table.rare<pairwise<S16, max>>("max", ".s16x2");
  table.rare<pairwise<S16, min_relu>>("min.relu", ".s16x2");
  table.rare<pairwise<S16, max_relu>>("max.relu", ".s16x2");
}

}  // namespace integer
}  // namespace

void add_integer_rows(Table& table) {
  using namespace integer;
  add_wrapping<U16>(table, ".u16 .s16");
  add_wrapping<U32>(table, ".u32 .s32");
  add_wrapping<U64>(table, ".u64 .s64");
  add_by_sign<U16>(table, ".u16");
  add_by_sign<S16>(table, ".s16");
  add_by_sign<U32>(table, ".u32");
  add_by_sign<S32>(table, ".s32");
  add_by_sign<U64>(table, ".u64");
  add_by_sign<S64>(table, ".s64");
  add_dot_products<U32, U32>(table, ".u32.u32");
  add_dot_products<U32, S32>(table, ".u32.s32");
  add_dot_products<S32, U32>(table, ".s32.u32");
  add_dot_products<S32, S32>(table, ".s32.s32");
  add_saturating_and_packed(table);
}

}  // namespace twinptx::emulator::semantics
