#include "emulator/core/access.h"

#include <cassert>

namespace twinptx::emulator {
namespace {

// Under a seed, one access in this many ends the warp's turn.
constexpr unsigned accesses_per_preemption = 4;
// That stops once the block has made no progress for this many rounds, since a spin that is cut at
// random places never repeats a state.
constexpr std::uint64_t most_idle_rounds_with_preemption = 4;

}  // namespace

void preempt_at_random(Warp& warp) {
  if (warp.block->spinning.samples <= most_idle_rounds_with_preemption &&
      (*warp.worker->random)() % accesses_per_preemption == 0) {
    warp.preempted = true;
  }
}

void LaneBytes::move(Warp& warp, Mask lanes, const LaneAddresses& addresses) const {
  addresses.for_each_access(warp, site_, lanes, [&](const WarpAccess& access) {
    if (site_.writes) {
      observe(warp, access, site_, this);
      for_each_lane(access.lanes, [&](unsigned lane) { get(lane, access.at(lane)); });
    } else {
      observe(warp, access, site_);
      for_each_lane(access.lanes, [&](unsigned lane) {
        std::memcpy(of_lane(lane), access.at(lane), site_.bytes);
      });
    }
  });
}

std::byte read_byte(Warp& warp, const Site& site, unsigned lane, Address address) {
  assert(site.bytes == 1 && !site.writes);
  WarpAccess access;
  locate(access, warp, nullptr, {.offset = address}, site, lane_bit(lane));
  observe(warp, access, site);
  return *access.at(lane);
}

}  // namespace twinptx::emulator
