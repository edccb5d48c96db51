#include "emulator/semantics/memory/mbarrier.h"

#include "emulator/core/access.h"
#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics {
namespace {

// The contents of an mbarrier object, which PTX leaves opaque.
struct ArrivalCounter {
  std::uint32_t pending;
  std::uint32_t expected : 31;
  std::uint32_t phase : 1;
};
static_assert(sizeof(ArrivalCounter) == mbarrier_bytes);

using CounterChange = std::function<void(ArrivalCounter& counter, Word* frame, unsigned lane)>;

Action on_counter(const MbarrierOperand& barrier, CounterChange each_lane) {
  return [barrier, change = std::move(each_lane)](Warp& warp, Word* frame, Mask mask) {
    const auto& site = *barrier.site;
    for_each_access(warp, frame, barrier.pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site);
      for_each_lane(access.lanes, [&](unsigned lane) {
        ArrivalCounter counter;
        std::memcpy(&counter, access.at(lane), sizeof counter);
        change(counter, frame, lane);
        std::memcpy(access.at(lane), &counter, sizeof counter);
      });
      if (site.writes) {
        ++warp.worker->progress;
      }
    });
  };
}

void count_arrivals(ArrivalCounter& counter, Word count) {
  counter.pending -= count;
  if (counter.pending == 0) {
    counter.pending = counter.expected;
    counter.phase ^= 1;
  }
}

}  // namespace

Action mbarrier_init(const MbarrierOperand& barrier, Slot count) {
  return on_counter(barrier, [=](ArrivalCounter& counter, Word* frame, unsigned lane) {
    const auto expected = read_lane<Word>(frame, count, lane);
    counter = {expected, expected, 0};
  });
}

Action mbarrier_arrive(const MbarrierOperand& barrier, Slot state, Slot count, bool drops) {
  return on_counter(barrier, [=](ArrivalCounter& counter, Word* frame, unsigned lane) {
    const auto arrivals = read_lane<Word>(frame, count, lane);
    write_lane(frame, state, lane, counter);
    if (drops) {
      counter.expected -= arrivals;
    }
    count_arrivals(counter, arrivals);
  });
}

Action mbarrier_arrive_for_copies(const MbarrierOperand& barrier, bool counts) {
  return on_counter(barrier, [=](ArrivalCounter& counter, Word*, unsigned) {
    count_arrivals(counter, counts ? 1 : 0);
  });
}

Action mbarrier_test_state(const MbarrierOperand& barrier, Slot done, Slot state) {
  return on_counter(barrier, [=](ArrivalCounter& counter, Word* frame, unsigned lane) {
    const Word phase = read_lane<ArrivalCounter>(frame, state, lane).phase;
    write_predicate(frame, done, lane_bit(lane), in_all_lanes(phase != counter.phase));
  });
}

Action mbarrier_test_parity(const MbarrierOperand& barrier, Slot done, Slot parity) {
  return on_counter(barrier, [=](ArrivalCounter& counter, Word* frame, unsigned lane) {
    const Word phase = read_lane<Word>(frame, parity, lane) & 1;
    write_predicate(frame, done, lane_bit(lane), in_all_lanes(phase != counter.phase));
  });
}

Action mbarrier_pending_count(Slot count, Slot state) {
  return [=](Warp&, Word* frame, Mask mask) {
    write_row<Word>(frame, count, mask, [&](unsigned lane) {
      return read_lane<ArrivalCounter>(frame, state, lane).pending;
    });
  };
}

}  // namespace twinptx::emulator::semantics
