// Single values of a recorded array: their bits, their numbers and their text.
#pragma once

#include <twinptx/values.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/stored_as.h"

namespace twinptx {

// Every byte of a buffer that no kernel has written. As a float of any width it is huge, so no
// tolerance hides it, and unlike a NaN it is no ordinary result.
inline constexpr char poison_byte = '\xfb';

bool is_poison(std::string_view bytes);

inline bool is_floating(ElementType type) {
  return type.scalar == Scalar::ieee || type.scalar == Scalar::bfloat;
}
inline bool is_numeric(ElementType type) { return type.scalar > Scalar::boolean; }
inline std::size_t element_bytes(ElementType type) { return type.scalar_bytes * type.lanes; }

// Nothing if the store was of no float.
std::optional<ElementType> float_type_of(StoredAs mark);

// "float32", "uint8x4", "bfloat16", "bool", "bytes12".
std::string type_name(ElementType type);
std::optional<ElementType> parse_type_name(std::string_view name);

// `scalar` is the bytes of one lane in the rest of this file, and its type is numeric.

std::uint64_t scalar_bits(std::string_view scalar);
// Exact: a long double holds every 64-bit integer.
long double scalar_value(ElementType type, std::string_view scalar);
// Neighbouring values have neighbouring ranks, and the two zeros share one.
std::uint64_t scalar_rank(ElementType type, std::string_view scalar);
// The bits of the largest floating-point value of this type that is not above `value`.
std::uint64_t round_down(ElementType type, long double value);

// "1.5 (0x3fc00000)". Any type will do; opaque bytes are shown in memory order.
std::string scalar_text(ElementType type, std::string_view scalar);

}  // namespace twinptx
