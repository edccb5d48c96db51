// What a recorded array is made of, and how closely two of them must agree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// CUDA's own, declared here to spare every case their headers.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace twinptx {

// Two values agree if they are within any one of the limits. The default demands equal bits.
struct Tolerance {
  bool bitwise = true;
  std::int64_t ulps = 0;
  double absolute = 0;
  double relative = 0;  // of the larger magnitude
};

constexpr Tolerance ulps(std::int64_t limit) { return {false, limit, 0, 0}; }
constexpr Tolerance absolute(double limit) { return {false, 0, limit, 0}; }
constexpr Tolerance relative(double limit) { return {false, 0, 0, limit}; }

// `relative(1e-5) | absolute(1e-7)` accepts what either accepts.
constexpr Tolerance operator|(const Tolerance& a, const Tolerance& b) {
  const auto wider = [](auto x, auto y) {
    // A negative or NaN limit is kept, so that it gets reported.
    const bool x_is_valid = x >= 0;
    const bool y_is_valid = y >= 0;
    if (!x_is_valid || (y_is_valid && x > y)) {
      return x;
    }
    return y;
  };
  return {a.bitwise && b.bitwise, wider(a.ulps, b.ulps), wider(a.absolute, b.absolute),
          wider(a.relative, b.relative)};
}

enum class Scalar : std::uint8_t { opaque, boolean, signed_int, unsigned_int, ieee, bfloat };

// A float4 is four lanes of a 4-byte `ieee` scalar; an arbitrary struct is one `opaque` lane.
struct ElementType {
  Scalar scalar = Scalar::opaque;
  std::size_t scalar_bytes = 1;
  std::size_t lanes = 1;
};

namespace detail {

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return Scalar::boolean;
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return Scalar::bfloat;
  } else if constexpr (std::is_same_v<T, __half> || std::is_same_v<T, float> ||
                       std::is_same_v<T, double>) {
    return Scalar::ieee;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::int64_t)) {
    return std::is_signed_v<T> ? Scalar::signed_int : Scalar::unsigned_int;
  } else {
    return Scalar::opaque;
  }
}

// A bit-field has no pointer to it, and a static member has another kind.
template <class X, class Member, class Pointer>
using IfMember =
    std::enable_if_t<std::is_member_object_pointer_v<Pointer> && std::is_same_v<Member, X>, X>;

// 1 if T has such a member, of the same type as its `x`.
template <class T, class X, class = X>
inline constexpr std::size_t y_lane = 0;
template <class T, class X>
inline constexpr std::size_t y_lane<T, X, IfMember<X, decltype(T::y), decltype(&T::y)>> = 1;
template <class T, class X, class = X>
inline constexpr std::size_t z_lane = 0;
template <class T, class X>
inline constexpr std::size_t z_lane<T, X, IfMember<X, decltype(T::z), decltype(&T::z)>> = 1;
template <class T, class X, class = X>
inline constexpr std::size_t w_lane = 0;
template <class T, class X>
inline constexpr std::size_t w_lane<T, X, IfMember<X, decltype(T::w), decltype(&T::w)>> = 1;

template <class T, class X>
inline constexpr bool is_vector_of =
    scalar_of<X>() != Scalar::opaque &&
    sizeof(T) == (1 + y_lane<T, X> + z_lane<T, X> + w_lane<T, X>)*sizeof(X);

template <class T, class = void>
struct LaneOf {
  using Type = T;
};
template <class T>
struct LaneOf<T, std::enable_if_t<std::is_member_object_pointer_v<decltype(&T::x)> &&
                                  is_vector_of<T, decltype(T::x)>>> {
  using Type = decltype(T::x);
};

}  // namespace detail

// float for float4, __half for __half2, and T itself for anything that is not x, y, z, w alone.
template <class T>
using Lane = typename detail::LaneOf<T>::Type;  // NOLINT(readability-redundant-typename): C++17

template <class T>
constexpr ElementType element_type() {
  // Not is_trivially_copyable: __half2 has a copy constructor, though it is plain data.
  static_assert(std::is_trivially_destructible_v<T>, "test data is copied as bytes");
  constexpr std::size_t scalar_bytes = sizeof(Lane<T>);
  return {detail::scalar_of<Lane<T>>(), scalar_bytes, sizeof(T) / scalar_bytes};
}

}  // namespace twinptx
