// A sparse copy of a buffer, in which a run leaves its stores or keeps what it has overwritten.
#pragma once

#include <memory>

#include "emulator/core/site.h"
#include "emulator/core/warp_access.h"
#include "emulator/device.h"

namespace twinptx::emulator::assembler {

// No more than the launcher fills at a time, when it first touches a region.
inline constexpr std::uint64_t granule_bytes = 256;

class ShadowBuffer {
 public:
  // It takes memory only for the granules that are filled.
  explicit ShadowBuffer(const Allocation& original);

  [[nodiscard]] const Allocation& original() const { return original_; }
  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  // How each byte was last stored.
  [[nodiscard]] const StoredAs* marks() const { return marks_; }
  [[nodiscard]] bool has(std::uint64_t granule) const { return states_[granule] != State::empty; }
  // In the order of their first store.
  [[nodiscard]] const std::vector<std::uint64_t>& written_granules() const { return written_; }
  [[nodiscard]] std::uint64_t bytes_of(std::uint64_t granule) const {
    return std::min(granule_bytes, original_.bytes - granule * granule_bytes);
  }

  // Comes before the access. What it touches is first filled from `earlier`, where that has it, and
  // otherwise from the original.
  void note_access(const WarpAccess& access, const Site& site, const ShadowBuffer* earlier);

 private:
  enum class State : std::uint8_t { empty, filled, written };

  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* memory) const;
  };

  void touch(std::uint64_t granule, bool writes, const ShadowBuffer* earlier);

  Allocation original_;
  std::unique_ptr<std::byte, Unmap> memory_;
  StoredAs* marks_ = nullptr;
  State* states_ = nullptr;
  std::vector<std::uint64_t> written_;
};

}  // namespace twinptx::emulator::assembler
