#include "emulator/ptx/operations/types.h"

#include <cassert>

namespace twinptx::emulator::operations {

ptx::Type operand_type(ptx::Type type) {
  using enum ptx::Type;
  const bool extends_sign = is_signed(type) && !is_pair(type) && element_bits(type) >= 8;
  if (type == f32 || type == f64 || type == pred || extends_sign) {
    return type;
  }
  constexpr ptx::Type by_size[] = {b8, b16, b32, b64, b128};
  return by_size[std::bit_width(static_cast<unsigned>(type_bytes(type)) / 2)];
}

semantics::Format format_of(ptx::Type type) {
  using enum ptx::Type;
  switch (type) {
    case e4m3:
    case e4m3x2:
      return semantics::e4m3_format;
    case e5m2:
    case e5m2x2:
      return semantics::e5m2_format;
    case f16:
    case f16x2:
      return semantics::f16_format;
    case bf16:
    case bf16x2:
      return semantics::bf16_format;
    case tf32:
      return semantics::tf32_format;
    case f32:
    case f32x2:
      return semantics::f32_format;
    default:
      assert(type == f64);
      return semantics::f64_format;
  }
}

}  // namespace twinptx::emulator::operations
