#include "emulator/semantics/memory/mbarrier.h"

#include "emulator/core/access.h"
#include "emulator/core/mbarriers.h"
#include "emulator/core/suspension.h"

namespace twinptx::emulator::semantics {
namespace {

Address address_in(const WarpAccess& access, unsigned lane) {
  return access.buffer->address + access.offset(lane);
}

// The lanes for which it is over.
Mask test_phase(Warp& warp, const Word* frame, const WarpAccess& access, const LaneBits& state) {
  Mask done = 0;
  Address awaited = 0;
  for_each_lane(access.lanes, [&](unsigned lane) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, access.at(lane), sizeof bits);
    if (unpack_mbarrier(bits).phase != unpack_mbarrier(state(frame, lane)).phase) {
      done |= lane_bit(lane);
    } else if (std::exchange(awaited, address_in(access, lane)) != address_in(access, lane)) {
      note_mbarrier_wait(warp, awaited);
    }
  });
  return done;
}

}  // namespace

Action mbarrier_write(const MbarrierOperand& barrier, LaneBits bits) {
  return [barrier, bits_of_lane = std::move(bits)](Warp& warp, Word* frame, Mask mask) {
    for_each_access(
        warp, frame, barrier.pointer, *barrier.site, mask, [&](const WarpAccess& access) {
          std::array<std::uint64_t, warp_size> values{};
          for_each_lane(access.lanes,
                        [&](unsigned lane) { values[lane] = bits_of_lane(frame, lane); });
          const LaneBytes stored(values.data(), mbarrier_bytes, *barrier.site);
          observe(warp, access, *barrier.site, &stored);
          for_each_lane(access.lanes, [&](unsigned lane) {
            stored.get(lane, access.at(lane));
            note_new_mbarrier(warp, address_in(access, lane));
          });
        });
  };
}

Action mbarrier_update(const MbarrierOperand& barrier, const MbarrierCounts& counts,
                       KeepState keep_state) {
  return [barrier, counts, keep = std::move(keep_state)](Warp& warp, Word* frame, Mask mask) {
    const auto& site = *barrier.site;
    for_each_access(warp, frame, barrier.pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site);
      for_each_lane(access.lanes, [&](unsigned lane) {
        const MbarrierChange change{.arrivals = frame[counts.arrivals + lane],
                                    .drops = counts.drops,
                                    .expected_bytes = frame[counts.expected_bytes + lane],
                                    .completed_bytes = frame[counts.completed_bytes + lane]};
        const auto before = change_mbarrier(warp, lane, site, address_in(access, lane), change);
        if (keep) {
          keep(frame, lane, access.lanes, before);
        }
      });
    });
  };
}

Action mbarrier_test(const MbarrierOperand& barrier, Slot done, LaneBits state, bool suspends) {
  return [=, state_of_lane = std::move(state)](Warp& warp, Word* frame, Mask mask) {
    const auto& site = *barrier.site;
    Mask over = 0;
    for_each_access(warp, frame, barrier.pointer, site, mask, [&](const WarpAccess& access) {
      over |= test_phase(warp, frame, access, state_of_lane);
    });
    if (suspends && over == 0 && (warp.timed_out & mask) == 0) {
      suspend(warp, Suspension::mbarrier);
      return;
    }
    warp.timed_out &= ~mask;
    for_each_access(warp, frame, barrier.pointer, site, mask,
                    [&](const WarpAccess& access) { observe(warp, access, site); });
    write_predicate(frame, done, mask, over);
  };
}

}  // namespace twinptx::emulator::semantics
