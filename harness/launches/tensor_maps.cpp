#include "launches/tensor_maps.h"

#include <cassert>
#include <cstring>

#include "launches/kernel_launch.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

using emulator::TensorType;

// The first name of each type is the one that is shown.
constexpr std::pair<std::string_view, TensorType> tensor_type_names[] = {
    {"u8", TensorType::u8},     {"u16", TensorType::u16},   {"u32", TensorType::u32},
    {"s32", TensorType::s32},   {"u64", TensorType::u64},   {"s64", TensorType::s64},
    {"f16", TensorType::f16},   {"bf16", TensorType::bf16}, {"f32", TensorType::f32},
    {"f64", TensorType::f64},   {"s8", TensorType::u8},     {"e4m3", TensorType::u8},
    {"e5m2", TensorType::u8},   {"int", TensorType::s32},   {"half", TensorType::f16},
    {"float", TensorType::f32}, {"double", TensorType::f64}};

TensorType parse_tensor_type(std::string_view text) {
  for (const auto& [name, type] : tensor_type_names) {
    if (name == text) {
      return type;
    }
  }
  throw Error("`{}` is no type of a tensor", text)
      .hint("write u8, u16, u32, s32, u64, s64, f16, bf16, f32 or f64");
}

std::string_view tensor_type_name(TensorType wanted) {
  for (const auto& [name, type] : tensor_type_names) {
    if (type == wanted) {
      return name;
    }
  }
  assert(false && "no launch has that type");
  return "";
}

// "64,32", "64x32" or "cols,rows".
Strings parse_dimensions(std::string_view text, unsigned rank) {
  const bool has_only_numbers = text.find_first_not_of("0123456789x") == std::string_view::npos;
  const auto parts = split(text, has_only_numbers ? 'x' : ',');
  if (parts.size() != rank) {
    throw Error("the kernel copies from it in {}, and `{}` has {}", count_of(rank, "dimension"),
                text, parts.size());
  }
  return {parts.begin(), parts.end()};
}

std::vector<std::uint32_t> parse_box(std::string_view text, unsigned rank) {
  std::vector<std::uint32_t> box;
  for (const auto& part : parse_dimensions(text, rank)) {
    box.push_back(parse_integer<std::uint32_t>(part).value_or(0));
    if (box.back() == 0 || box.back() > 256) {
      throw Error("each size of a box is from 1 to 256, and `{}` is not", part);
    }
  }
  return box;
}

std::uint32_t parse_swizzle(std::string_view text) {
  if (!is_one_of(text, {"none", "0", "32", "64", "128"})) {
    throw Error("a swizzle is none, 32, 64 or 128, not `{}`", text);
  }
  return parse_integer<std::uint32_t>(text).value_or(0);
}

std::uint64_t bytes_before_dimension(const emulator::TensorMap& map, unsigned dimension) {
  if (dimension == 1) {
    return (map.sizes[0] * element_bytes(map.type) + 15) / 16 * 16;
  }
  return map.stride_bytes[dimension - 1] * map.sizes[dimension - 1];
}

}  // namespace

void state_map(std::string_view key, std::string_view value, unsigned rank, StatedMap& stated) {
  assert(is_in(key, map_keys));
  if (key == "type") {
    stated.type = parse_tensor_type(value);
  } else if (key == "size") {
    stated.sizes = parse_dimensions(value, rank);
  } else if (key == "box") {
    stated.box = parse_box(value, rank);
  } else {
    stated.swizzle_bytes = parse_swizzle(value);
  }
}

Strings map_words(const LaunchMap& map) {
  const auto& tensor = map.map;
  Strings words{
      fmt::format("{}.type={}", map.name, tensor_type_name(tensor.type)),
      fmt::format("{}.size={}", map.name, join(std::span(tensor.sizes).first(tensor.rank), ",")),
      fmt::format("{}.box={}", map.name, join(std::span(tensor.box).first(tensor.rank), ","))};
  if (tensor.swizzle_bytes != 0) {
    words.push_back(fmt::format("{}.swizzle={}", map.name, tensor.swizzle_bytes));
  }
  return words;
}

void set_dense_strides(emulator::TensorMap& map) {
  for (unsigned dimension = 1; dimension < map.rank; ++dimension) {
    map.stride_bytes[dimension] = bytes_before_dimension(map, dimension);
  }
}

std::uint64_t tensor_bytes(const emulator::TensorMap& map) {
  return bytes_before_dimension(map, map.rank);
}

std::uint64_t tile_bytes(const emulator::TensorMap& map) {
  std::uint64_t bytes = element_bytes(map.type);
  for (const auto size : map.box) {
    bytes *= size;
  }
  return bytes;
}

// Zeros, which are no map, for an address that the driver refuses.
emulator::TensorMapBits map_bits(const LaunchMap& map, std::span<const std::uint64_t> addresses,
                                 std::uint64_t element) {
  auto tensor = map.map;
  const auto bytes = tensor_bytes(tensor);
  const auto tensors = std::max<std::uint64_t>(region_bytes_after / bytes, 1);
  tensor.address = addresses[map.region] + element % tensors * bytes;
  return encode_tensor_map(tensor).value_or(emulator::TensorMapBits{});
}

void fill_held_map(const HeldMap& held, std::int64_t offset, std::span<std::byte> memory,
                   std::span<const std::uint64_t> addresses) {
  const auto stride = static_cast<std::int64_t>(held.stride);
  const auto end = offset + std::ssize(memory);
  auto at = static_cast<std::int64_t>(held.offset);
  std::int64_t element = 0;
  if (stride != 0 && offset > at) {
    element = (offset - at) / stride;
    at += element * stride;
  }
  for (; at < end; at += stride, ++element) {
    const auto bits = map_bits(held.map, addresses, element);
    const auto first = std::max(at, offset);
    if (const auto count = std::min(at + tensor_map_bytes, end) - first; count > 0) {
      std::memcpy(&memory[first - offset], &std::as_bytes(std::span(bits))[first - at], count);
    }
    if (stride == 0) {
      return;
    }
  }
}

}  // namespace twinptx::launches
