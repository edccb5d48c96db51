#include "emulator/checks/races/history.h"

#include "emulator/core/execution.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

constexpr std::uint64_t most_events = std::uint64_t{1} << 27;
constexpr std::uint64_t release_bytes = 128;  // an entry of Releases

Error past_limit(std::string_view need) {
  return Error("the race check needs {}", need).hint("use a smaller input, or run with --no-races");
}

TWINPTX_VECTOR_CODE void mark_events(std::span<const ShadowCell> cells, std::uint8_t* in_use) {
  for (; !cells.empty(); cells = cells.subspan(std::min<std::size_t>(cells.size(), warp_size))) {
    const auto differs = [&](unsigned lane) {
      return (load_u32x8(&cells[lane]) ^ cells[0]) / warp_size != 0;
    };
    const bool alike = cells.size() >= warp_size && lanes_where(differs) == 0;
    for (const auto cell :
         cells.first(std::min<std::size_t>(cells.size(), alike ? 1 : warp_size))) {
      in_use[cell / warp_size] = 1;
    }
  }
}

// An access by a block that has ended without releasing anything races with whatever the rest of
// the launch does, so a second access beside it adds nothing.
void drop_second_accesses(const History& history, const Grid& grid, Plane& second,
                          const Plane& first) {
  for (const auto index : second.pages()) {
    if (!first.is_touched(index * Plane::page_cells)) {
      continue;
    }
    std::ranges::transform(first.page(index), second.page(index), second.page(index).begin(),
                           [&](ShadowCell kept, ShadowCell other) {
                             const auto& event = history.event(kept);
                             return event.work == history.current().work.number &&
                                            event.block < grid.order.ended_blocks &&
                                            history.event(other).work == event.work
                                        ? 0
                                        : other;
                           });
  }
}

}  // namespace

void History::begin_launch(const LaunchRecord& launch) {
  if (launch.work.number > all_lanes ||
      std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2] > all_lanes) {
    throw past_limit("fewer than 2^32 launches, and fewer than 2^32 blocks in each");
  }
  current_ = launches_[launch.work.number] = launch;
  settled_ = streams_.settled();
}

Shadow& History::shadow_of(Buffer& buffer) {
  if (!buffer.shadow) {
    buffer.shadow = std::make_unique<Shadow>(*this, buffer);
    shadows_[buffer.shadow.get()] = &buffer;
  }
  return *buffer.shadow;
}

std::uint32_t History::new_event() {
  if (!free_events_.empty()) {
    const auto index = free_events_.back();
    free_events_.pop_back();
    return index;
  }
  if (events_.size() == most_events) {
    throw past_limit(fmt::format("to remember more than {} accesses by warps", most_events));
  }
  events_.emplace_back();
  return static_cast<std::uint32_t>(events_.size() - 1);
}

std::uint64_t History::used_bytes(const Grid& grid) const {
  return plane_bytes_ + (events_.size() - free_events_.size()) * sizeof(AccessEvent) +
         VectorClock::total_bytes() + grid.order.releases.size() * release_bytes;
}

// A collection looks at every cell, so it waits until it can hope to free a fair share.
void History::review(const Grid& grid) {
  checks_until_review_ = 64;
  const auto limit = settings_.shadow_limit_bytes;
  const auto used = used_bytes(grid);
  const auto events = events_.size() - free_events_.size();
  // Planes of cells for whole words stay small beside their buffer, so only events count there.
  const auto growth = has_narrow_cells_ ? used - std::min(used, bytes_kept_)
                                        : (events - events_kept_) * sizeof(AccessEvent);
  if (growth >
          (has_narrow_cells_ ? bytes_kept_ : plane_bytes_ + events_kept_ * sizeof(AccessEvent)) /
                  2 +
              (2 << 20) ||
      used > limit || events > (events_kept_ + most_events) / 2) {
    collect(grid);
    bytes_kept_ = used_bytes(grid);
    events_kept_ = events_.size() - free_events_.size();
    if (used > limit && bytes_kept_ > limit - limit / 16) {
      throw past_limit(fmt::format("more than its limit of {} MiB of memory", limit >> 20));
    }
  }
}

void History::collect(const Grid& grid) {
  std::vector<std::uint8_t> in_use(events_.size());
  for (const auto& [shadow, buffer] : shadows_) {
    const auto& planes = shadow->planes;
    if (planes[plain_reads] && planes[plain_reads + 1] && !buffer->is_shared &&
        !grid.order.any_release) {
      drop_second_accesses(*this, grid, *planes[plain_reads + 1], *planes[plain_reads]);
    }
    for (const auto& plane : planes) {
      if (!plane) {
        continue;
      }
      plane->free_empty_pages();
      for (const auto index : plane->pages()) {
        mark_events(plane->page(index), in_use.data());
      }
      plane->visit_packed_pages([&](auto cells) { mark_events(cells, in_use.data()); });
    }
  }
  recent_ = {};
  free_events_.clear();
  for (auto index = static_cast<std::uint32_t>(events_.size() - 1); index > 0; --index) {
    if (in_use[index] == 0) {
      free_events_.push_back(index);
    }
  }
}

void History::forget_finished() {
  std::vector<Buffer*> finished;
  for (const auto& [shadow, buffer] : shadows_) {
    if (std::ranges::all_of(shadow->works,
                            [&](const Work& work) { return streams_.finished(work); })) {
      finished.push_back(buffer);
    }
  }
  for (auto* buffer : finished) {
    buffer->shadow.reset();
  }
  if (shadows_.empty()) {
    launches_.clear();
    events_.resize(1);
    free_events_.clear();
    recent_ = {};
    bytes_kept_ = events_kept_ = 0;
    has_narrow_cells_ = false;
  }
}

}  // namespace twinptx::emulator
