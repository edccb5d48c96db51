#include "emulator/semantics/memory/async_copy.h"

#include "emulator/core/access.h"
#include "emulator/core/async_copies.h"

namespace twinptx::emulator::semantics {
namespace {

void start_copy(const CopyOperands& operands, Warp& warp, const Word* frame, Mask mask) {
  auto& copy = warp.copies.emplace_back(AsyncCopy{operands.store, operands.load, mask});
  const auto source = [&](unsigned lane) { return copy.sources[lane]; };
  for_each_lane(mask, [&](unsigned lane) {
    copy.sources[lane] = address_of_lane(warp, frame, operands.from, lane);
    copy.targets[lane] = address_of_lane(warp, frame, operands.to, lane);
    const bool ignored = (frame[operands.ignore] & lane_bit(lane)) != 0;
    const auto size = ignored ? 0 : read_lane<Word>(frame, operands.size, lane);
    if (size != 0 && source(lane) % copy.site->bytes != 0) {
      stop_at_bad_access(warp, *operands.load, lane, source(lane));
    }
    if (size >= copy.site->bytes) {
      copy.whole |= lane_bit(lane);
      return;
    }
    for (unsigned at = 0; at < size; ++at) {
      copy.data[lane][at] = read_byte(warp, *operands.load_byte, lane, source(lane) + at);
    }
  });
  LaneBytes(&copy.data, sizeof copy.data[0], *operands.load)
      .move(warp, copy.whole, {copy.whole, source});
  start_async_copy(warp, copy);
}

}  // namespace

Action copy_action(const CopyOperands& operands) {
  return
      [operands](Warp& warp, Word* frame, Mask mask) { start_copy(operands, warp, frame, mask); };
}

}  // namespace twinptx::emulator::semantics
