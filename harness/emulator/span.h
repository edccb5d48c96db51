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

// What the lanes of a store are about to write.
class StoredValues {
 public:
  virtual ~StoredValues() = default;
  // Writes the lane's bytes.
  virtual void get(unsigned lane, std::byte* bytes) const = 0;
};

class GivenBytes final : public StoredValues {
 public:
  GivenBytes(const std::byte* bytes, std::size_t count) : bytes_(bytes), count_(count) {}
  void get(unsigned /*lane*/, std::byte* bytes) const override {
    std::memcpy(bytes, bytes_, count_);
  }

 private:
  const std::byte* bytes_;
  std::size_t count_;
};

}  // namespace twinptx::emulator
