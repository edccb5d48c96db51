// The race detector's memory of one buffer: who has accessed each part of it.
//
// A cell stands for as many bytes as the narrowest access to the buffer. Each kind of access has
// two planes of cells, for two threads that are not ordered with each other. A plane appears when
// it is first needed. With a cell for each byte, pages are compressed once they outgrow one plane,
// and restored when they are next needed.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "emulator/checks/places.h"
#include "emulator/checks/races/pending_copies.h"
#include "emulator/checks/races/plane.h"
#include "emulator/checks/races/transfer_log.h"
#include "emulator/checks/races/vector_clock.h"
#include "emulator/core/buffer.h"
#include "emulator/core/site.h"
#include "emulator/core/stream_order.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator {

class History;

// The first plane of each pair.
enum PlaneIndex : std::uint8_t {
  plain_writes = 0,
  plain_reads = 2,
  strong_writes = 4,
  strong_reads = 6,
  replaced_accesses = 8,  // has no second: a read, or a write of another value, before plain_writes
};
inline constexpr unsigned plane_count = 9;

using PlaneSet = unsigned;  // bit i is plane i
constexpr PlaneSet one_plane(unsigned index) { return 1U << index; }
constexpr PlaneSet both_planes(PlaneIndex first) { return 3U << first; }

// A read of shared memory that is not in the planes yet. Most are never needed, because a barrier
// comes before the next write.
struct DeferredRead {
  WarpAccess access;
  const Site* site;
  unsigned warp;
  Time time;
};

class Shadow final : public Attachment {
 public:
  static constexpr auto place = shadow_place;

  Shadow(History& history, const Buffer& buffer);
  ~Shadow() override;

  Plane& plane(unsigned index) { return planes[index] ? *planes[index] : add_plane(index); }
  // Splits the cells, which are wider than 2^shift bytes.
  void narrow_to(unsigned shift);
  void note_displaced(const Work& work, PlaneIndex kind, std::uint64_t first, std::uint64_t end);
  // Comes before each access to cells of one byte.
  void unpack_for(const WarpAccess& access);

  std::array<std::unique_ptr<Plane>, plane_count> planes;
  unsigned cell_shift = 5;       // a cell stands for 2^cell_shift bytes
  unsigned skew = 0;             // added to an offset, it makes aligned accesses fill whole cells
  PlaneSet used_planes = 0;      // in shared memory, since the last barrier
  bool has_block_scope = false;  // an atomic of that scope has accessed this global memory
  bool has_volatile_stores = false;

  // For global memory.
  LatestWorks works;  // those that have accessed it
  TransferLog transfers;
  // By queue and kind: the latest launch whose accesses a third stream has pushed out of the cells.
  std::map<std::pair<std::size_t, PlaneIndex>, TransferRecord> displaced;
  std::uint64_t launch = 0;        // the work for which the next is valid
  bool may_meet_transfer = false;  // one that is not ordered before that launch

  // For shared memory.
  std::pair<std::uint64_t, Time> interval;  // the block and floor of the next, and of used_planes
  bool outlasts_barriers = false;           // it has accesses that no barrier of its block orders
  std::vector<DeferredRead> deferred_reads;
  PendingCopies pending_copies;

 private:
  [[gnu::noinline]] Plane& add_plane(unsigned index);
  void split_cells(const Plane& wide, unsigned index, unsigned split);
  void pack_if_crowded();

  History& history_;
  std::uint64_t bytes_;
  std::uint64_t most_pages_;    // that may be unpacked
  std::uint64_t accesses_ = 0;  // since pages were last packed
  bool has_packed_ = false;
};

}  // namespace twinptx::emulator
