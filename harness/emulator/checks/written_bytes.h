// Which bytes of a buffer have been written: one bit each, until all of them have.
#pragma once

#include <cstdint>
#include <memory>

#include "emulator/checks/places.h"
#include "emulator/core/buffer.h"

namespace twinptx::emulator {

class WrittenBytes final : public Attachment {
 public:
  static constexpr auto place = written_bytes_place;

  explicit WrittenBytes(std::uint64_t bytes);

  [[nodiscard]] bool complete() const { return missing_ == 0; }
  [[nodiscard]] bool any(std::uint64_t offset, std::uint64_t bytes) const;
  [[nodiscard]] bool all(std::uint64_t offset, std::uint64_t bytes) const;
  void set(std::uint64_t offset, std::uint64_t bytes);
  // Sets the bytes whose counterparts in `source` are set.
  void copy(std::uint64_t offset, const WrittenBytes& source, std::uint64_t source_offset,
            std::uint64_t bytes);

 private:
  std::unique_ptr<std::uint64_t[], FreeMemory> bits_;
  std::uint64_t size_ = 0;
  std::uint64_t missing_ = 0;
};

}  // namespace twinptx::emulator
