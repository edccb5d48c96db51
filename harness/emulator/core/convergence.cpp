#include "emulator/core/convergence.h"

#include <algorithm>
#include <ranges>

#include "emulator/core/collectives.h"
#include "emulator/core/worker.h"

namespace twinptx::emulator {
namespace {

// Enough for each lane of a warp to win a compare-and-swap loop, after which they do reconverge.
constexpr unsigned yields_before_release = 4 * warp_size;

// The group goes on, with those that wait together with it.
void release(Warp& warp, const LaneGroup waiting) {
  const Slot barrier = waiting.collective().members;
  Mask released = 0;
  for (auto& group : warp.groups) {
    if (is_converging(group) && group.members == waiting.members &&
        group.collective().members == barrier) {
      released |= group.lanes;
      group.resume(waiting.members);
    }
  }
  leave_convergence_barrier(warp, waiting.frame(), barrier, released);
}

}  // namespace

void leave_convergence_barrier(Warp& warp, Word* frame, Slot barrier, Mask lanes) {
  write_row<Word>(frame, barrier, all_lanes,
                  [&](unsigned lane) { return frame[barrier + lane] & ~lanes; });
  for (auto& group : warp.groups) {
    if (is_converging(group) && group.collective().members == barrier) {
      group.members &= ~lanes;
    }
  }
  resolve_collectives(warp);
}

void yield_to_waiting_lanes(Warp& warp, Mask lanes) {
  note_poll(warp);
  const auto waiting = std::ranges::find_if(warp.groups, [&](const LaneGroup& group) {
    return is_converging(group) && (group.members & lanes) != 0;
  });
  if (waiting == warp.groups.end()) {
    warp.yields = 0;
  } else if (++warp.yields >= yields_before_release) {
    warp.yields = 0;
    release(warp, *waiting);
  }
}

bool release_last_converging(Warp& warp) {
  for (const auto& group : std::views::reverse(warp.groups)) {
    if (is_converging(group)) {
      release(warp, group);
      return true;
    }
  }
  return false;
}

}  // namespace twinptx::emulator
