// How the emulator holds a value of each PTX type.
#pragma once

#include <array>
#include <bit>
#include <type_traits>

#include "emulator/semantics/number_format.h"
#include "ptx/type.h"

namespace twinptx::emulator::operations {

// The type to ask Operands for: it decides the width of a slot, and how a constant is converted.
ptx::Type operand_type(ptx::Type type);

// Of one element of a floating-point type.
semantics::Format format_of(ptx::Type type);

// The operand type for a parameter or the result of a scalar function.
template <class T>
constexpr ptx::Type operand_type() {
  using enum ptx::Type;
  if constexpr (std::is_same_v<T, bool>) {
    return pred;
  } else if constexpr (std::is_same_v<T, float>) {
    return f32;
  } else if constexpr (std::is_same_v<T, double>) {
    return f64;
  } else {
    constexpr ptx::Type by_sign_and_size[2][4] = {{b8, b16, b32, b64}, {s8, s16, s32, s64}};
    return by_sign_and_size[std::is_signed_v<T>][std::bit_width(sizeof(T)) - 1];
  }
}

// Those of all operands, the result first, for a pointer to a scalar function.
template <class Signature>
inline constexpr int operand_types = 0;
template <class Result, class... Parameters>
inline constexpr std::array<ptx::Type, 1 + sizeof...(Parameters)>
    operand_types<Result (*)(Parameters...)>{operand_type<Result>(), operand_type<Parameters>()...};

}  // namespace twinptx::emulator::operations
