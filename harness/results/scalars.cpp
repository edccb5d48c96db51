#include "results/scalars.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/text.h"

namespace twinptx {
namespace {

struct NamedScalar {
  std::string_view name;
  Scalar scalar;
  std::size_t bytes;
};

constexpr std::array<NamedScalar, 13> named_scalars{{
    {"bool", Scalar::boolean, 1},
    {"int8", Scalar::signed_int, 1},
    {"int16", Scalar::signed_int, 2},
    {"int32", Scalar::signed_int, 4},
    {"int64", Scalar::signed_int, 8},
    {"uint8", Scalar::unsigned_int, 1},
    {"uint16", Scalar::unsigned_int, 2},
    {"uint32", Scalar::unsigned_int, 4},
    {"uint64", Scalar::unsigned_int, 8},
    {"float16", Scalar::ieee, 2},
    {"float32", Scalar::ieee, 4},
    {"float64", Scalar::ieee, 8},
    {"bfloat16", Scalar::bfloat, 2},
}};

std::uint64_t sign_bit(ElementType type) { return std::uint64_t{1} << (8 * type.scalar_bytes - 1); }

double floating_value(ElementType type, std::uint64_t bits) {
  if (type.scalar_bytes == sizeof(double)) {
    return std::bit_cast<double>(bits);
  }
  if (type.scalar_bytes == sizeof(float)) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
  const auto narrow = static_cast<std::uint16_t>(bits);
  if (type.scalar == Scalar::bfloat) {
    return __bfloat162float(__nv_bfloat16_raw{narrow});
  }
  return __half2float(__half_raw{narrow});
}

template <class Float>
Float floor_to(long double value) {
  const auto nearest = static_cast<Float>(value);
  if (nearest > value) {
    return std::nextafter(nearest, -std::numeric_limits<Float>::infinity());
  }
  return nearest;
}

// The shortest digits that give the value back.
std::string decimal_text(ElementType type, std::string_view scalar) {
  if (!is_floating(type)) {
    return fmt::format("{:.0f}", scalar_value(type, scalar));
  }
  const double value = floating_value(type, scalar_bits(scalar));
  if (type.scalar_bytes == sizeof(double)) {
    return fmt::to_string(value);
  }
  return fmt::to_string(static_cast<float>(value));
}

std::string opaque_text(std::string_view bytes) {
  constexpr std::size_t shown_bytes = 64;
  std::string text = "bytes";
  for (const char byte : bytes.substr(0, shown_bytes)) {
    text += fmt::format(" {:02x}", static_cast<unsigned char>(byte));
  }
  if (bytes.size() > shown_bytes) {
    return text + " ...";
  }
  return text;
}

}  // namespace

bool is_poison(std::string_view bytes) {
  // Shorter values have these bits by chance too often.
  return bytes.size() >= 4 && bytes.find_first_not_of(poison_byte) == std::string_view::npos;
}

std::optional<ElementType> float_type_of(StoredAs mark) {
  switch (mark) {
    case StoredAs::float16:
      return ElementType{Scalar::ieee, 2};
    case StoredAs::bfloat16:
      return ElementType{Scalar::bfloat, 2};
    case StoredAs::float32:
      return ElementType{Scalar::ieee, 4};
    case StoredAs::float64:
      return ElementType{Scalar::ieee, 8};
    default:
      return std::nullopt;
  }
}

std::string type_name(ElementType type) {
  for (const auto& row : named_scalars) {
    if (row.scalar == type.scalar && row.bytes == type.scalar_bytes) {
      if (type.lanes == 1) {
        return std::string(row.name);
      }
      return fmt::format("{}x{}", row.name, type.lanes);
    }
  }
  return fmt::format("bytes{}", element_bytes(type));
}

std::optional<ElementType> parse_type_name(std::string_view name) {
  if (name.starts_with("bytes")) {
    const auto bytes = parse_integer<std::uint32_t>(after(name, "bytes")).value_or(0);
    if (bytes == 0) {
      return std::nullopt;
    }
    return ElementType{Scalar::opaque, bytes, 1};
  }
  for (const auto& row : named_scalars) {
    for (std::size_t lanes = 1; lanes <= 4; ++lanes) {
      if (const ElementType type{row.scalar, row.bytes, lanes}; type_name(type) == name) {
        return type;
      }
    }
  }
  return std::nullopt;
}

std::uint64_t scalar_bits(std::string_view scalar) {
  std::uint64_t bits = 0;
  assert(scalar.size() <= sizeof bits);
  std::memcpy(&bits, scalar.data(), scalar.size());
  return bits;
}

long double scalar_value(ElementType type, std::string_view scalar) {
  const auto bits = scalar_bits(scalar);
  if (is_floating(type)) {
    return floating_value(type, bits);
  }
  if (type.scalar == Scalar::signed_int) {
    return static_cast<std::int64_t>((bits ^ sign_bit(type)) - sign_bit(type));
  }
  return bits;
}

std::uint64_t scalar_rank(ElementType type, std::string_view scalar) {
  const auto bits = scalar_bits(scalar);
  const auto sign = sign_bit(type);
  if (is_floating(type)) {
    if ((bits & sign) != 0) {
      return sign - (bits ^ sign);
    }
    return sign + bits;
  }
  if (type.scalar == Scalar::signed_int) {
    return bits ^ sign;
  }
  return bits;
}

std::uint64_t round_down(ElementType type, long double value) {
  assert(is_floating(type));
  if (type.scalar_bytes == sizeof(double)) {
    return std::bit_cast<std::uint64_t>(floor_to<double>(value));
  }
  const auto single = floor_to<float>(value);
  if (type.scalar_bytes == sizeof(float)) {
    return std::bit_cast<std::uint32_t>(single);
  }
  if (type.scalar == Scalar::bfloat) {
    return __nv_bfloat16_raw(__float2bfloat16_rd(single)).x;
  }
  return __half_raw(__float2half_rd(single)).x;
}

std::string scalar_text(ElementType type, std::string_view scalar) {
  if (type.scalar == Scalar::opaque) {
    return opaque_text(scalar);
  }
  return fmt::format("{} (0x{:0{}x})", decimal_text(type, scalar), scalar_bits(scalar),
                     2 * scalar.size());
}

}  // namespace twinptx
