// The race check's memory of one buffer: who has accessed each part of it.
//
// A cell stands for as many bytes as the narrowest access to the buffer. Each kind of access has
// two planes of cells, for two threads that are not ordered with each other. A plane appears when
// it is first needed, and only its pages that are written take memory. With a cell for each
// byte, pages are compressed once they outgrow one plane, and restored when they are next needed.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "emulator/checks/races/vector_clock.h"
#include "emulator/core/site.h"
#include "emulator/core/stream_order.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator {

class History;

// An event's index in the History times 32, plus the lane. 0 is no access.
using ShadowCell = std::uint32_t;

// The first plane of each pair.
enum PlaneIndex : std::uint8_t {
  plain_writes = 0,
  plain_reads = 2,
  strong_writes = 4,
  strong_reads = 6
};
inline constexpr unsigned plane_count = 8;

// The bits of both planes.
constexpr unsigned plane_pair(unsigned first) { return 3U << first; }

class Plane {
 public:
  static constexpr std::uint64_t page_cells = 1024;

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

// A copy, fill or stream-ordered free.
struct Transfer {
  Work work;
  std::uint64_t first = 0;  // offsets
  std::uint64_t end = 0;
  bool writes = false;
  std::string_view name;  // "a copy"
};

// A read of shared memory that is not in the planes yet. Most are never needed, because a barrier
// comes before the next write.
struct DeferredRead {
  WarpAccess access;
  const Site* site;
  unsigned warp;
  Time time;
};

class Shadow {
 public:
  Shadow(History& history, const Buffer& buffer);
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  Plane& plane(unsigned index) { return planes[index] ? *planes[index] : add_plane(index); }
  // Splits the cells, if they are wider than 2^shift bytes.
  void narrow_to(unsigned shift);
  // Comes before each access to cells of one byte.
  void make_ready(const WarpAccess& access);
  // Notes that `work` has accessed the buffer.
  void add_work(const Work& work);

  std::array<std::unique_ptr<Plane>, plane_count> planes;
  unsigned cell_shift = 5;
  unsigned skew = 0;         // added to an offset, it makes aligned accesses fill whole cells
  unsigned used_planes = 0;  // a bit for each; in shared memory, since the last barrier
  bool has_block_scope = false;

  std::vector<Work> works;                       // the latest of each queue
  std::vector<std::vector<Transfer>> transfers;  // by queue, oldest first
  std::uint64_t launch = 0;                      // the work for which the next is valid
  std::vector<Transfer> concurrent_transfers;

  std::pair<std::uint64_t, Time> interval;  // the block and floor of the next, and of used_planes
  std::vector<DeferredRead> deferred_reads;

 private:
  [[gnu::noinline]] Plane& add_plane(unsigned index);

  void pack_if_crowded();

  History& history_;
  std::uint64_t bytes_;
  std::uint64_t most_pages_;    // that may be unpacked
  std::uint64_t accesses_ = 0;  // since pages were last packed
  bool has_packed_ = false;
};

}  // namespace twinptx::emulator
