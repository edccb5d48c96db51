// The part of one warp-wide memory access that falls in one buffer.
#pragma once

#include <array>
#include <cstddef>

#include "emulator/core/rows.h"

namespace twinptx::emulator {

struct Buffer;

struct WarpAccess {
  enum class Shape : std::uint8_t {
    uniform,     // the lanes have one address
    contiguous,  // all 32 lanes take part, and each follows the one before
    scattered,
  };
  // From `origin`. The other lanes repeat a valid offset.
  alignas(32) std::array<std::uint32_t, warp_size> offsets;
  Buffer* buffer;        // null for local memory
  std::uint64_t origin;  // an offset in the buffer
  std::byte* data;       // at `origin`
  Mask lanes;
  Shape shape;
  Shape vector_shape;  // the same for each eight lanes by themselves, as in a row of a tile

  [[nodiscard]] std::byte* at(unsigned lane) const { return data + offsets[lane]; }
  [[nodiscard]] std::uint64_t offset(unsigned lane) const { return origin + offsets[lane]; }
};

// How the 32 addresses of an instruction lay to each other when it last ran. They mostly do so
// again, and then the bounds need checking only at the two ends.
struct LanePattern {
  alignas(32) std::array<std::uint32_t, warp_size> steps{};  // from lane 0
  std::uint32_t below = 0;                                   // how far they reach on each side
  std::uint32_t above = 0;
  WarpAccess::Shape shape = WarpAccess::Shape::uniform;
  WarpAccess::Shape vector_shape = WarpAccess::Shape::uniform;
};

// What the lanes of a store are about to write.
class StoredValues {
 public:
  virtual ~StoredValues() = default;
  // Writes the lane's bytes.
  virtual void get(unsigned lane, std::byte* bytes) const = 0;
};

}  // namespace twinptx::emulator
