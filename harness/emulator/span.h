// The part of one warp-wide memory access that falls in one buffer.
#pragma once

#include <array>
#include <cstddef>

#include "emulator/rows.h"

namespace twinptx::emulator {

struct Buffer;

struct Span {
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

  [[nodiscard]] std::byte* at(unsigned lane) const { return data + offsets[lane]; }
  [[nodiscard]] std::uint64_t offset(unsigned lane) const { return origin + offsets[lane]; }
};

}  // namespace twinptx::emulator
