#include "emulator/semantics/memory/atomic_access.h"

#include <cassert>

#include "emulator/core/access.h"

namespace twinptx::emulator::semantics {
namespace {

std::uint64_t read_element(const Word* frame, Slot slot, unsigned lane, unsigned bytes) {
  if (bytes == 8) {
    return read_lane<std::uint64_t>(frame, slot, lane);
  }
  return read_lane<Word>(frame, slot, lane) & (~Word{0} >> (32 - 8 * bytes));
}

template <class T>
[[gnu::always_inline]] inline void update_lane(const AtomicAccess& atomic, Word* frame,
                                               unsigned lane, std::byte* memory, bool shared,
                                               AtomicOutcome& outcome) {
  constexpr unsigned bytes = sizeof(T);
  std::array<std::uint64_t, AtomicAccess::most_elements> old;
  std::array<std::uint64_t, AtomicAccess::most_elements> next;
  bool matches = true;
  for (std::size_t at = 0; at < atomic.elements.size(); ++at) {
    const auto b = read_element(frame, atomic.elements[at].b, lane, bytes);
    const auto c = read_element(frame, atomic.elements[at].c, lane, bytes);
    T value;
    std::memcpy(&value, memory + at * bytes, bytes);
    old[at] = value;
    if (atomic.function != nullptr) {
      next[at] = atomic.function(old[at], b, c, shared);
    } else {
      next[at] = c;
    }
    matches = matches && (!atomic.compares || old[at] == b);
  }
  if (matches) {
    outcome.stored |= lane_bit(lane);
  }
  for (std::size_t at = 0; at < atomic.elements.size(); ++at) {
    if (matches && old[at] != static_cast<T>(next[at])) {
      std::memcpy(memory + at * bytes, &next[at], bytes);
      outcome.changed |= lane_bit(lane);
      outcome.replaced = old[at];
    }
    if (const auto result = atomic.elements[at].result) {
      fill_row(frame, *result, lane_bit(lane), old[at], bytes == 8);
    }
  }
}

// Elements of 8 bytes go by half warps, and each takes two banks.
template <class T>
Mask bank_of_lane(const WarpAccess& access, unsigned lane) {
  const auto element = (access.buffer->address + access.offset(lane)) / sizeof(T);
  return lane_bit(sizeof(T) == 8 ? element % 16 + (lane & 16) : element % warp_size);
}

void fail_lane(const AtomicAccess& atomic, Word* frame, unsigned lane) {
  const auto& element = atomic.elements.front();
  assert(element.result && atomic.elements.size() == 1);
  const auto expected = read_element(frame, element.b, lane, atomic.bytes);
  fill_row(frame, element.result.value_or(0), lane_bit(lane), ~expected, atomic.bytes == 8);
}

template <class T>
void run_atomic(const AtomicAccess& atomic, Warp& warp, Word* frame, Mask mask) {
  for_each_access(warp, frame, atomic.pointer, *atomic.site, mask, [&](const WarpAccess& access) {
    observe(warp, access, *atomic.site);
    const bool shared = access.buffer != nullptr && access.buffer->is_shared;
    Mask busy_banks = 0;
    AtomicOutcome outcome;
    for_each_lane_in_turn(warp, access.lanes, [&](unsigned lane) {
      if (shared && atomic.fails_bank_conflicts) {
        const auto bank = bank_of_lane<T>(access, lane);
        if ((std::exchange(busy_banks, busy_banks | bank) & bank) != 0) {
          fail_lane(atomic, frame, lane);
          return;
        }
      }
      update_lane<T>(atomic, frame, lane, access.at(lane), shared, outcome);
    });
    warp.worker->progress += std::popcount(outcome.changed);
    if (atomic.site->is_atomic && access.buffer != nullptr) {
      for (auto* listener : warp.worker->listeners.of_synchronization()) {
        listener->on_atomic(warp, access, *atomic.site, outcome);
      }
    }
  });
}

}  // namespace

Action atomic_action(AtomicAccess atomic) {
  assert(atomic.elements.size() <= AtomicAccess::most_elements);
  auto run = run_atomic<Word>;
  if (atomic.bytes == 2) {
    run = run_atomic<std::uint16_t>;
  } else if (atomic.bytes == 8) {
    run = run_atomic<std::uint64_t>;
  }
  return [run, access = std::move(atomic)](Warp& warp, Word* frame, Mask mask) {
    run(access, warp, frame, mask);
  };
}

}  // namespace twinptx::emulator::semantics
