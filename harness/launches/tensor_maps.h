// The tensor maps of a launch, and the words in which they are stated, shown and kept:
//
//   a.type=f16 a.size=512,rows a.box=64,64 a.swizzle=128
#pragma once

#include <optional>
#include <span>

#include "emulator/tensor_map.h"
#include "support/text.h"

namespace twinptx::launches {

inline constexpr std::uint32_t tensor_map_bytes = sizeof(emulator::TensorMapBits);

struct LaunchMap {
  std::string name;
  emulator::TensorMap map;   // with no address, and dense
  int region = 0;            // that holds the tensor
  bool is_guess = true;      // its type or its box was not stated
  bool may_overrun = false;  // such a box reaches into the next tile, which only some kernels mean
};

// One that lies in memory, and not among the parameters.
struct HeldMap {
  LaunchMap map;
  std::uint64_t offset = 0;
  std::uint64_t stride = 0;  // of an array, whose tensors follow each other; else 0
};

// What a statement says of one. The first size is that of a row.
struct StatedMap {
  std::optional<emulator::TensorType> type;
  Strings sizes;  // numbers and arguments
  std::vector<std::uint32_t> box;
  std::uint32_t swizzle_bytes = 0;
};

inline constexpr std::array<std::string_view, 4> map_keys{"type", "size", "box", "swizzle"};

// Throws Error for a value that is not understood, or does not suit the rank.
void state_map(std::string_view key, std::string_view value, unsigned rank, StatedMap& stated);
Strings map_words(const LaunchMap& map);

// Makes each dimension follow the one before, with rows that are padded to 16 bytes.
void set_dense_strides(emulator::TensorMap& map);
std::uint64_t tensor_bytes(const emulator::TensorMap& map);
std::uint64_t tile_bytes(const emulator::TensorMap& map);

// `addresses` are those of the launch's regions, and `element` counts in an array of maps.
emulator::TensorMapBits map_bits(const LaunchMap& map, std::span<const std::uint64_t> addresses,
                                 std::uint64_t element = 0);
// Writes what lies of it in `memory`, which starts at `offset` of the region that holds it.
void fill_held_map(const HeldMap& held, std::int64_t offset, std::span<std::byte> memory,
                   std::span<const std::uint64_t> addresses);

}  // namespace twinptx::launches
