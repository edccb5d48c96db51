#include "emulator/checks/races/history.h"

#include <algorithm>
#include <limits>
#include <unordered_set>
#include <utility>

#include "emulator/core/simd.h"
#include "emulator/core/worker.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

constexpr std::uint64_t most_epochs = std::uint64_t{1} << 27;  // a cell has 5 bits for the lane
constexpr std::uint64_t release_bytes = 128;                   // an entry of Releases
constexpr std::uint64_t least_collected_bytes = 2 << 20;
constexpr unsigned checks_per_review = 64;
constexpr std::size_t shadows_per_wait = 16;  // that a wait of the host looks at, on average

Error past_limit(std::string_view need) {
  return Error("the race check needs {}", need).hint("use a smaller input, or run with --no-races");
}

// Most runs of 32 cells were written by one warp at once, and have one epoch.
TWINPTX_VECTOR_CODE void mark_epochs(std::span<const ShadowCell> cells, std::uint8_t* in_use) {
  while (!cells.empty()) {
    const auto run = cells.first(std::min<std::size_t>(cells.size(), warp_size));
    const auto differs = [&](unsigned lane) {
      return (load_u32x8(&run[lane]) ^ run[0]) / warp_size != 0;
    };
    if (run.size() == warp_size && lanes_where(differs) == 0) {
      in_use[run[0] / warp_size] = 1;
    } else {
      for (const auto cell : run) {
        in_use[cell / warp_size] = 1;
      }
    }
    cells = cells.subspan(run.size());
  }
}

void mark_plane(const Plane& plane, std::uint8_t* in_use) {
  for (const auto index : plane.pages()) {
    mark_epochs(plane.page(index), in_use);
  }
  plane.visit_packed_pages([&](auto cells) { mark_epochs(cells, in_use); });
}

// A read by a block that has ended without releasing anything races with whatever the rest of the
// launch writes, so a second read beside it adds nothing.
void drop_second_reads(const History& history, const LaunchOrder& launch, const Shadow& shadow) {
  const auto& first = shadow.planes[plain_reads];
  const auto& second = shadow.planes[plain_reads + 1];
  if (!first || !second || launch.any_release) {
    return;
  }
  const auto keep_if_needed = [&](ShadowCell kept, ShadowCell other) -> ShadowCell {
    const auto& epoch = history.epoch_of(kept);
    const bool needless = history.is_current(epoch) && epoch.block < launch.ended_blocks &&
                          history.is_current(history.epoch_of(other));
    return needless ? 0 : other;
  };
  for (const auto index : second->pages()) {
    if (first->is_touched(index * Plane::page_cells)) {
      const auto others = second->page(index);
      std::ranges::transform(first->page(index), others, others.begin(), keep_if_needed);
    }
  }
}

}  // namespace

void History::begin_launch(const LaunchRecord& launch, std::shared_ptr<const Lineage> lineage) {
  constexpr auto most = std::numeric_limits<std::uint32_t>::max();
  if (launch.work.number > most || volume(launch.grid) > most) {
    throw past_limit("fewer than 2^32 launches, and fewer than 2^32 blocks in each");
  }
  if (!std::exchange(current_has_epoch_, false)) {
    launches_.erase(current_.work.number);
  }
  launches_[launch.work.number] = launch;
  current_ = launch;
  settled_ = streams_.settled();
  lineage_ = std::move(lineage);
  if (lineage_) {
    settled_ = std::min(settled_, lineage_->oldest_ancestor - 1);
  }
}

Shadow& History::add_shadow(Buffer& buffer) {
  auto& shadow = buffer.attachments.add<Shadow>(*this, buffer);
  shadows_[&shadow] = &buffer;
  return shadow;
}

std::uint32_t History::new_epoch() {
  current_has_epoch_ = true;
  if (!free_epochs_.empty()) {
    const auto index = free_epochs_.back();
    free_epochs_.pop_back();
    return index;
  }
  if (epochs_.size() == most_epochs) {
    throw past_limit(fmt::format("to remember more than {} accesses by warps", most_epochs));
  }
  epochs_.emplace_back();
  return static_cast<std::uint32_t>(epochs_.size() - 1);
}

std::uint64_t History::used_bytes(const LaunchOrder& launch) const {
  return plane_bytes_ + live_epochs() * sizeof(Epoch) + VectorClock::total_bytes() +
         launch.releases.size() * release_bytes;
}

// A collection looks at every cell, so it waits until it can hope to free a fair share.
bool History::has_grown_much(std::uint64_t used) const {
  if (has_narrow_cells_) {
    return used > bytes_kept_ + bytes_kept_ / 2 + least_collected_bytes;
  }
  // Planes of cells for whole words stay small beside their buffer, so only epochs count there.
  const auto kept = plane_bytes_ + epochs_kept_ * sizeof(Epoch);
  const auto growth = (live_epochs() - epochs_kept_) * sizeof(Epoch);
  return growth > kept / 2 + least_collected_bytes;
}

void History::review(const LaunchOrder& launch) {
  checks_until_review_ = checks_per_review;
  const auto limit = settings_.shadow_limit_bytes;
  const auto used = used_bytes(launch);
  const bool epochs_run_short = live_epochs() > (epochs_kept_ + most_epochs) / 2;
  if (used <= limit && !epochs_run_short && !has_grown_much(used)) {
    return;
  }
  collect(launch);
  bytes_kept_ = used_bytes(launch);
  epochs_kept_ = live_epochs();
  // With less room than this, it would do little but collect.
  if (used > limit && bytes_kept_ > limit - limit / 16) {
    throw past_limit(fmt::format("more than its limit of {} MiB of memory", limit >> 20));
  }
}

void History::collect(const LaunchOrder& launch) {
  std::vector<std::uint8_t> in_use(epochs_.size());
  for (const auto& [shadow, buffer] : shadows_) {
    if (!buffer->is_shared) {
      drop_second_reads(*this, launch, *shadow);
    }
    for (const auto& plane : shadow->planes) {
      if (plane) {
        plane->free_empty_pages();
        mark_plane(*plane, in_use.data());
      }
    }
  }
  forget_launches_without(in_use);
  recent_ = {};
  free_epochs_.clear();
  for (auto index = static_cast<std::uint32_t>(epochs_.size() - 1); index > 0; --index) {
    if (in_use[index] == 0) {
      free_epochs_.push_back(index);
    }
  }
}

void History::forget_launches_without(const std::vector<std::uint8_t>& epochs_in_use) {
  std::unordered_set<std::uint64_t> named{current_.work.number};
  for (std::size_t index = 1; index < epochs_.size(); ++index) {
    if (epochs_in_use[index] != 0 && !is_current(epochs_[index])) {
      named.insert(epochs_[index].work);
    }
  }
  std::erase_if(launches_, [&](const auto& entry) { return !named.contains(entry.first); });
}

void History::forget_finished() {
  if (waits_to_skip_ > 0) {
    --waits_to_skip_;
    return;
  }
  const auto is_finished = [&](const Work& work) { return streams_.finished(work); };
  std::vector<Buffer*> finished;
  for (const auto& [shadow, buffer] : shadows_) {
    if (buffer->attachments.find<Shadow>()->works.drop_while(is_finished)) {
      finished.push_back(buffer);
    }
  }
  for (auto* buffer : finished) {
    buffer->attachments.remove<Shadow>();
  }
  waits_to_skip_ = shadows_.size() / shadows_per_wait;
  if (shadows_.empty()) {
    launches_.clear();
    epochs_.resize(1);
    free_epochs_.clear();
    recent_ = {};
    bytes_kept_ = 0;
    epochs_kept_ = 0;
    has_narrow_cells_ = false;
  }
}

}  // namespace twinptx::emulator
