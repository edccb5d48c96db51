// A sparse array of shadow cells for one buffer. Only its pages that are written take memory.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "emulator/core/rows.h"

namespace twinptx::emulator {

// An epoch's index in the History times 32, plus the lane. 0 is no access.
using ShadowCell = std::uint32_t;

inline unsigned lane_of(ShadowCell cell) { return cell % warp_size; }

class Plane {
 public:
  static constexpr std::uint64_t page_cells = 1024;

  // It keeps `used_bytes` up to date with the memory that it takes.
  Plane(std::uint64_t cells, std::uint64_t& used_bytes);
  Plane(const Plane&) = delete;
  Plane& operator=(const Plane&) = delete;
  ~Plane();

  [[nodiscard]] ShadowCell* cells() const { return cells_; }
  // Comes with every write to a cell.
  void touch(std::uint64_t cell) {
    if (touched_[cell / page_cells] == 0) [[unlikely]] {
      add_page(cell / page_cells);
    }
  }
  [[nodiscard]] bool is_touched(std::uint64_t cell) const {
    return touched_[cell / page_cells] != 0;
  }
  [[nodiscard]] const std::vector<std::uint64_t>& pages() const { return pages_; }
  [[nodiscard]] std::span<ShadowCell> page(std::uint64_t index) const;
  void free_empty_pages();

  // A packed page counts as not touched, and is not among pages(), until it is unpacked.
  void pack_pages();
  void unpack(std::uint64_t cell) {
    if (!packed_.empty() && !packed_[cell / page_cells].empty()) {
      unpack_page(cell / page_cells);
    }
  }
  void visit_packed_pages(const std::function<void(std::span<const ShadowCell>)>& visit) const;

 private:
  void unpack_page(std::uint64_t index);
  bool free_page(std::uint64_t index);
  [[gnu::noinline]] void add_page(std::uint64_t index);
  [[nodiscard]] bool is_mapped() const;
  [[nodiscard]] std::uint64_t bytes() const;

  std::uint64_t count_;
  std::uint64_t& used_bytes_;
  ShadowCell* cells_ = nullptr;
  std::uint8_t* touched_ = nullptr;  // by page, after the cells
  std::vector<std::uint64_t> pages_;
  std::vector<std::string> packed_;  // by page, once any has been packed
};

}  // namespace twinptx::emulator
