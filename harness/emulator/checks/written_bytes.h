// Which bytes of a buffer have been written: one bit each, until all of them have.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace twinptx::emulator {

struct FreeMemory {
  void operator()(void* pointer) const { std::free(pointer); }
};

// Zeros whose pages take memory only once they are touched. Throws Error if there is no room.
void* allocate_zeros(std::uint64_t bytes);

class WrittenBytes {
 public:
  // Until this is called, everything counts as written.
  void forget(std::uint64_t bytes);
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
