#include "emulator/core/async_copies.h"

#include <cassert>

#include "emulator/core/access.h"

namespace twinptx::emulator {
namespace {

LaneAddresses targets_of(const AsyncCopy& copy) {
  return {copy.lanes, [&](unsigned lane) { return copy.targets[lane]; }};
}

LaneBytes bytes_of(AsyncCopy& copy) { return {&copy.data, AsyncCopy::most_bytes, *copy.site}; }

void end_reads(Warp& warp, AsyncCopy& copy, Mask lanes) {
  const LaneAddresses sources(lanes, [&](unsigned lane) { return copy.sources[lane]; });
  const auto values = bytes_of(copy);
  sources.for_each_access(warp, *copy.load, lanes, [&](const WarpAccess& access) {
    for (auto* listener : warp.worker->listeners.of_synchronization()) {
      listener->on_async_load_end(warp, access, *copy.load, values);
    }
  });
}

}  // namespace

void start_async_copy(Warp& warp, AsyncCopy& copy) {
  const auto& site = *copy.site;
  assert(site.writes && site.reach == Reach::shared && site.bytes <= AsyncCopy::most_bytes);
  const auto values = bytes_of(copy);
  targets_of(copy).for_each_access(warp, site, copy.lanes, [&](const WarpAccess& access) {
    for (auto* listener : warp.worker->listeners.of_accesses()) {
      listener->on_async_store(warp, access, site, values);
    }
  });
}

void commit_async_copies(Warp& warp, Mask lanes) {
  for (auto& copy : warp.copies) {
    for_each_lane(lanes, [&](unsigned lane) { ++copy.commits[lane]; });
  }
}

void wait_for_async_copies(Warp& warp, Mask lanes, std::int64_t pending) {
  for (auto& copy : warp.copies) {
    Mask due = 0;
    for_each_lane(lanes & copy.lanes, [&](unsigned lane) {
      if (std::cmp_greater(copy.commits[lane], pending)) {
        due |= lane_bit(lane);
      }
    });
    end_reads(warp, copy, due & copy.whole);
    bytes_of(copy).move(warp, due, targets_of(copy));
    copy.lanes &= ~due;
  }
  std::erase_if(warp.copies, [](const AsyncCopy& copy) { return copy.lanes == 0; });
}

void finish_async_copies(Warp& warp, Mask lanes) { wait_for_async_copies(warp, lanes, -1); }

}  // namespace twinptx::emulator
