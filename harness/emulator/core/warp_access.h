// The part of one warp-wide memory access that falls in one buffer.
#pragma once

#include <array>
#include <cstddef>

#include "emulator/core/rows.h"
#include "emulator/device.h"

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

  // Calls visit(offset, bytes) for ranges of the buffer that together are all that it touches.
  template <class Visit>
  void for_each_range(unsigned lane_bytes, const Visit& visit) const {
    switch (shape) {
      case Shape::uniform:
        visit(offset(0), lane_bytes);
        break;
      case Shape::contiguous:
        visit(offset(0), lane_bytes * warp_size);
        break;
      case Shape::scattered:
        for_each_lane(lanes, [&](unsigned lane) { visit(offset(lane), lane_bytes); });
        break;
    }
  }
};

// How the 32 addresses of a site lay to each other when a worker last ran it. They mostly do so
// again, and then the bounds need checking only at the two ends.
struct LanePattern {
  alignas(32) std::array<std::uint32_t, warp_size> distances{};  // from lane 0
  std::uint32_t below = 0;                                       // how far they reach on each side
  std::uint32_t above = 0;
  WarpAccess::Shape shape = WarpAccess::Shape::uniform;
  WarpAccess::Shape vector_shape = WarpAccess::Shape::uniform;
};

// A memory operand. Its generic address is window + base + offset.
struct AddressOperand {
  enum class Base : std::uint8_t {
    none,
    frame,        // where the function's part of the stack starts
    variable,     // a row32 with one value in all lanes
    row32,        // the sum with the offset wraps at 32 bits
    row64_as_32,  // likewise
    row64,
    row_pair,  // a row of low words, and behind it one of high words
  };
  Base base = Base::none;
  Slot slot = 0;
  std::uint64_t offset = 0;
  Address window = 0;
};

// What the lanes of a store are about to write.
class StoredValues {
 public:
  virtual ~StoredValues() = default;
  // Writes the lane's bytes.
  virtual void get(unsigned lane, std::byte* bytes) const = 0;
};

}  // namespace twinptx::emulator
