#include "emulator/checks/races/flag_log.h"

#include <algorithm>

#include "emulator/core/buffer.h"

namespace twinptx::emulator {
namespace {

constexpr std::size_t most_events_of_warp = 96;
constexpr std::size_t most_ended_bytes = 1 << 20;  // of the first blocks, and again of the latest

bool may_be_flag(const WarpAccess& access, const Site& site) {
  if (site.in_library || site.is_guess) {
    return false;
  }
  const bool is_tally = site.counts && access.shape != WarpAccess::Shape::uniform;
  return site.is_tested || (site.writes && !is_tally);
}

StrongEffect effect_of(const WarpAccess& access, const Site& site, const AtomicOutcome* outcome) {
  if (site.awaits_ticket) {
    return {.stores = outcome == nullptr ? 0 : outcome->stored, .takes = access.lanes};
  }
  if (outcome == nullptr) {
    return {.stores = site.writes ? access.lanes : 0};
  }
  const bool can_take = site.is_tested && !site.counts;
  return {.stores = outcome->stored,
          .takes = can_take ? outcome->changed : 0,
          .free_value = outcome->replaced};
}

void find_freed_locks(const WarpEvents& events, const WarpAccess& access, StrongEffect& effect) {
  for (const auto& earlier : events) {
    for_each_lane(earlier.lanes & earlier.effect.takes & effect.stores, [&](unsigned lane) {
      if (earlier.address(lane) == access.buffer->address + access.offset(lane)) {
        effect.frees |= lane_bit(lane);
        effect.free_value = earlier.effect.free_value;
      }
    });
  }
}

std::size_t bytes_of(const BlockEvents& block) {
  std::size_t bytes = sizeof block;
  for (const auto& events : block) {
    bytes += events.capacity() * sizeof(FlagEvent);
  }
  return bytes;
}

}  // namespace

FlagEvent& FlagLog::add(WarpEvents& events, const Site& site, Mask lanes) {
  FlagEvent* spare = nullptr;
  for (auto& event : events) {
    if (event.site == &site) {
      event.lanes &= ~lanes;
    }
    if (event.lanes == 0) {
      spare = &event;
    }
  }
  if (spare == nullptr && events.size() < most_events_of_warp) {
    spare = &events.emplace_back();
  } else if (spare == nullptr) {
    spare = &*std::ranges::min_element(events, {}, &FlagEvent::sequence);
  }
  spare->site = &site;
  spare->lanes = lanes;
  spare->effect = {};
  return *spare;
}

void FlagLog::stamp(FlagEvent& event, const WarpOrder& warp) {
  event.warp = warp.index;
  event.sequence = ++sequence_;
  event.time = warp.block->now;
  event.block_floor = warp.block->floor;
  event.warp_floor = warp.floor;
}

void FlagLog::add_fence(const WarpOrder& warp, Mask lanes, const Site& site) {
  stamp(add(blocks_[warp.block->number][warp.index], site, lanes), warp);
}

StrongEffect FlagLog::add_access(const WarpOrder& warp, const WarpAccess& access, const Site& site,
                                 const AtomicOutcome* outcome) {
  auto effect = effect_of(access, site, outcome);
  if (!may_be_flag(access, site)) {
    return effect;
  }
  auto& events = blocks_[warp.block->number][warp.index];
  if (!site.is_tested) {
    find_freed_locks(events, access, effect);
  }
  auto& event = add(events, site, access.lanes);
  stamp(event, warp);
  event.effect = effect;
  event.origin = access.buffer->address + access.origin;
  event.offsets = access.offsets;
  return effect;
}

void FlagLog::end_block(std::uint64_t number) {
  const auto* const events = events_of(number);
  if (events == nullptr) {
    return;
  }
  if (first_bytes_ < most_ended_bytes) {
    first_bytes_ += bytes_of(*events);
    return;
  }
  latest_.push_back(number);
  latest_bytes_ += bytes_of(*events);
  for (; latest_bytes_ > most_ended_bytes; latest_.pop_front()) {
    latest_bytes_ -= bytes_of(blocks_.at(latest_.front()));
    blocks_.erase(latest_.front());
    has_dropped_any_ = true;
  }
}

const BlockEvents* FlagLog::events_of(std::uint64_t block) const {
  const auto found = blocks_.find(block);
  return found == blocks_.end() ? nullptr : &found->second;
}

}  // namespace twinptx::emulator
