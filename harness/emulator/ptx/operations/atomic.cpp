// What atom and red leave in memory (PTX ISA 9.7.13).
#include <algorithm>

#include "emulator/ptx/operation.h"
#include "emulator/ptx/operations/opcode.h"
#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/half.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace semantics {
namespace {
namespace atomic {

template <class T>
U64 add(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return static_cast<T>(old + b);
}
template <class T>
U64 min(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return static_cast<T>(b) < static_cast<T>(old) ? b : old;
}
template <class T>
U64 max(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return static_cast<T>(b) > static_cast<T>(old) ? b : old;
}
U64 both(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old & b; }
U64 either(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old | b; }
U64 differ(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old ^ b; }
U64 exch(U64 /*old*/, U64 b, U64 /*c*/, bool /*shared*/) { return b; }
U64 cas(U64 old, U64 b, U64 c, bool /*shared*/) { return old == b ? c : old; }
U64 inc(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old >= b ? 0 : old + 1; }
U64 dec(U64 old, U64 b, U64 /*c*/, bool /*shared*/) { return old == 0 || old > b ? b : old - 1; }

// Global memory flushes subnormals, and shared memory does not.
U64 add_f32(U64 old, U64 b, U64 /*c*/, bool shared) {
  const auto x = std::bit_cast<float>(static_cast<U32>(old));
  const auto y = std::bit_cast<float>(static_cast<U32>(b));
  return bits_of(canonical(shared ? x + y : flushed<true>(flushed<true>(x) + flushed<true>(y))));
}

// Global memory passes a NaN on without quieting it.
U64 add_f64(U64 old, U64 b, U64 /*c*/, bool shared) {
  const auto x = std::bit_cast<double>(old);
  const auto y = std::bit_cast<double>(b);
  if (!shared && std::isunordered(x, y)) {
    return std::isnan(y) ? b : old;
  }
  return bits_of(propagated(x + y, x, y));
}

template <HalfForm::Kind kind, Format format, bool pair>
U64 on_halves(U64 old, U64 b, U64 /*c*/, bool /*shared*/) {
  return half_arithmetic(static_cast<U32>(old), static_cast<U32>(b), 0,
                         {.kind = kind, .format = format, .pair = pair});
}

struct Row {
  std::string_view operation;
  std::string_view types;
  AtomicFunction function;
};

using Half = HalfForm::Kind;
constexpr Row rows[] = {
    {".add", ".u32 .s32", add<U32>},
    {".add", ".u64 .s64", add<U64>},
    {".add", ".f32", add_f32},
    {".add", ".f64", add_f64},
    {".min", ".u32 .u64", min<U64>},
    {".min", ".s32", min<S32>},
    {".min", ".s64", min<S64>},
    {".max", ".u32 .u64", max<U64>},
    {".max", ".s32", max<S32>},
    {".max", ".s64", max<S64>},
    {".and", ".b32 .b64", both},
    {".or", ".b32 .b64", either},
    {".xor", ".b32 .b64", differ},
    {".exch", ".b32 .b64", exch},
    {".cas", ".b16 .b32 .b64", cas},
    {".inc", ".u32", inc},
    {".dec", ".u32", dec},
    {".add", ".f16", on_halves<Half::add, f16_format, false>},
    {".add", ".f16x2", on_halves<Half::add, f16_format, true>},
    {".add", ".bf16", on_halves<Half::add, bf16_format, false>},
    {".add", ".bf16x2", on_halves<Half::add, bf16_format, true>},
    {".min", ".f16", on_halves<Half::min, f16_format, false>},
    {".min", ".f16x2", on_halves<Half::min, f16_format, true>},
    {".min", ".bf16", on_halves<Half::min, bf16_format, false>},
    {".min", ".bf16x2", on_halves<Half::min, bf16_format, true>},
    {".max", ".f16", on_halves<Half::max, f16_format, false>},
    {".max", ".f16x2", on_halves<Half::max, f16_format, true>},
    {".max", ".bf16", on_halves<Half::max, bf16_format, false>},
    {".max", ".bf16x2", on_halves<Half::max, bf16_format, true>},
};

}  // namespace atomic
}  // namespace
}  // namespace semantics

AtomicFunction atomic_function(const ptx::Instruction& instruction) {
  const semantics::Opcode opcode(instruction.spelling);
  for (const auto& row : semantics::atomic::rows) {
    if (opcode.types.size() == 1 && is_in(row.operation, opcode.modifiers) &&
        is_in(opcode.types[0].name, split(row.types, ' '))) {
      return row.function;
    }
  }
  return nullptr;
}

}  // namespace twinptx::emulator
