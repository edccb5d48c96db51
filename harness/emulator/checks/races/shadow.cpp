#include "emulator/checks/races/shadow.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "emulator/checks/races/history.h"

namespace twinptx::emulator {

Shadow::Shadow(History& history, const Buffer& buffer)
    : skew(buffer.address % 32),
      history_(history),
      bytes_(buffer.bytes + skew),
      most_pages_(std::max<std::uint64_t>(bytes_ / Plane::page_cells * 17 / 16, 256)) {}

Shadow::~Shadow() { history_.remove(*this); }

Plane& Shadow::add_plane(unsigned index) {
  planes[index] = std::make_unique<Plane>((bytes_ >> cell_shift) + 1, history_.plane_bytes());
  return *planes[index];
}

// Each cell of `wide` becomes 2^split cells of the plane with that index.
void Shadow::split_cells(const Plane& wide, unsigned index, unsigned split) {
  for (const auto page : wide.pages()) {
    auto first = page * Plane::page_cells << split;
    for (const auto cell : wide.page(page)) {
      if (cell != 0) {
        plane(index).touch(first);
        std::fill_n(plane(index).cells() + first, 1 << split, cell);
      }
      first += std::uint64_t{1} << split;
    }
  }
}

void Shadow::note_displaced(const Work& work, PlaneIndex kind, std::uint64_t first,
                            std::uint64_t end) {
  auto& range = displaced[{work.queue, kind}];
  if (range.work.number < work.number) {
    range = {work, first, end, kind == strong_writes, TransferKind::launch};
  } else if (range.work.number == work.number) {
    range.first = std::min(range.first, first);
    range.end = std::max(range.end, end);
  }
}

void Shadow::narrow_to(unsigned shift) {
  assert(shift < cell_shift && !has_packed_);
  if (shift < 2) {
    history_.note_narrow_cells();
  }
  const auto split = std::exchange(cell_shift, shift) - shift;
  for (unsigned index = 0; index < plane_count; ++index) {
    if (const auto wide = std::move(planes[index])) {
      split_cells(*wide, index, split);
    }
    if (!planes[index]) {
      used_planes &= ~one_plane(index);
    }
  }
}

void Shadow::unpack_for(const WarpAccess& access) {
  if (++accesses_ % 64 == 0) {
    pack_if_crowded();
  }
  if (!has_packed_) {
    return;
  }
  // Unless the lanes are scattered, the first and the last reach all the pages.
  const unsigned stride = access.shape == WarpAccess::Shape::scattered ? 1 : warp_size - 1;
  for (const auto& each : planes) {
    for (unsigned lane = 0; each && lane < warp_size; lane += stride) {
      each->unpack(access.offset(lane) + skew);
    }
  }
}

void Shadow::pack_if_crowded() {
  std::uint64_t pages = 0;
  for (const auto& each : planes) {
    if (each) {
      pages += each->pages().size();
    }
  }
  if (pages <= most_pages_) {
    return;
  }
  // Accesses that jump about would unpack the pages as fast as they are packed.
  if (accesses_ < 8 * pages) {
    most_pages_ *= 2;
    return;
  }
  for (const auto& each : planes) {
    if (each) {
      each->pack_pages();
    }
  }
  has_packed_ = true;
  accesses_ = 0;
}

}  // namespace twinptx::emulator
