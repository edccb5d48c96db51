// What an atomic operation leaves in memory (PTX ISA 9.7.13), for one element of a vector.
// Each is an AtomicFunction; see memory/atomic_access.h.
#pragma once

#include <algorithm>

#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/half.h"

namespace twinptx::emulator::semantics::atomic {

template <class T>
U64 add(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return static_cast<T>(old + b);
}
template <class T>
U64 min(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return static_cast<Cell<T>>(std::min(static_cast<T>(old), static_cast<T>(b)));
}
template <class T>
U64 max(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return static_cast<Cell<T>>(std::max(static_cast<T>(old), static_cast<T>(b)));
}
inline U64 bit_and(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old & b; }
inline U64 bit_or(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old | b; }
inline U64 bit_xor(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old ^ b; }
inline U64 exch(U64 /*old*/, U64 b, U64 /*c*/, bool /*shared*/) { return b; }
inline U64 cas(U64 old, U64 b, U64 c, bool /*shared*/) {
  if (old == b) {
    return c;
  }
  return old;
}
inline U64 inc(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  if (old >= b) {
    return 0;
  }
  return old + 1;
}
inline U64 dec(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  if (old == 0 || old > b) {
    return b;
  }
  return old - 1;
}

// Global memory flushes subnormals, and shared memory does not.
inline U64 add_f32(U64 old, U64 b, U64 /*c*/, bool shared) {
  const auto x = std::bit_cast<float>(static_cast<U32>(old));
  const auto y = std::bit_cast<float>(static_cast<U32>(b));
  if (shared) {
    return bits_of(canonical(x + y));
  }
  return bits_of(canonical(flushed<true>(flushed<true>(x) + flushed<true>(y))));
}

// Global memory passes a NaN on without quieting it.
inline U64 add_f64(U64 old, U64 b, U64 /*c*/, bool shared) {
  const auto x = std::bit_cast<double>(old);
  const auto y = std::bit_cast<double>(b);
  if (!shared && std::isnan(y)) {
    return b;
  }
  if (!shared && std::isnan(x)) {
    return old;
  }
  return bits_of(propagated(x + y, x, y));
}

template <HalfForm::Kind kind, Format format, bool pair>
U64 on_halves(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return half_arithmetic(static_cast<U32>(old), static_cast<U32>(b), 0,
                         {.kind = kind, .format = format, .pair = pair});
}

}  // namespace twinptx::emulator::semantics::atomic
