// Races of copies, fills and stream-ordered frees with the work of other streams.
#include "emulator/checks/races/race_check.h"
#include "emulator/checks/races/race_report.h"

namespace twinptx::emulator {
namespace {

using Changes = std::function<bool(std::uint64_t, std::uint64_t)>;

void check_plane(Machine& machine, const Buffer& buffer, Plane& plane, const Transfer& transfer,
                 const Changes& changes) {
  const auto& shadow = *buffer.shadow;
  const auto last = (transfer.end - 1 + shadow.skew) >> shadow.cell_shift;
  ShadowCell previous = 0;
  for (auto at = (transfer.first + shadow.skew) >> shadow.cell_shift; at <= last; ++at) {
    plane.unpack(at);
    if (!plane.is_touched(at)) {
      at |= Plane::page_cells - 1;
      continue;
    }
    const auto cell = plane.cells()[at];
    if (cell == 0 || cell == std::exchange(previous, cell)) {
      continue;
    }
    const auto& event = machine.history.event(cell);
    if (machine.streams.precedes_current(machine.history.launch_of(event).work)) {
      continue;
    }
    const auto start = (at << shadow.cell_shift) - shadow.skew;
    const auto first = std::max(start, transfer.first);
    const auto end = std::min(start + (1U << shadow.cell_shift), transfer.end);
    const bool same_value =
        transfer.writes && machine.program.site(event.site).writes && !changes(first, end - first);
    report_race_with_launch(machine, buffer, first, transfer, cell, same_value);
  }
}

}  // namespace

std::vector<Transfer> concurrent_transfers(const Machine& machine, const Shadow& shadow) {
  std::vector<Transfer> concurrent;
  for (const auto& queue : shadow.transfers) {
    const auto first = std::ranges::partition_point(queue, [&](const Transfer& transfer) {
      return machine.streams.precedes_current(transfer.work);
    });
    concurrent.insert(concurrent.end(), first, queue.end());
  }
  return concurrent;
}

void check_transfer(Machine& machine, Buffer& buffer, const Transfer& transfer,
                    const Changes& changes) {
  auto& shadow = machine.history.shadow_of(buffer);
  if (!std::ranges::all_of(
          shadow.works, [&](const Work& work) { return machine.streams.precedes_current(work); })) {
    for (const auto& other : concurrent_transfers(machine, shadow)) {
      const auto first = std::max(transfer.first, other.first);
      const auto end = std::min(transfer.end, other.end);
      if (first < end && (transfer.writes || other.writes)) {
        report_race_of_transfers(machine, buffer, first, transfer, other,
                                 transfer.writes && other.writes && !changes(first, end - first));
      }
    }
    for (unsigned index = 0; index < plane_count; ++index) {
      const bool holds_writes = (index & ~1U) == plain_writes || (index & ~1U) == strong_writes;
      if (shadow.planes[index] && (transfer.writes || holds_writes)) {
        check_plane(machine, buffer, *shadow.planes[index], transfer, changes);
      }
    }
  }
  shadow.add_work(transfer.work);
  shadow.transfers.resize(std::max(shadow.transfers.size(), transfer.work.queue + 1));
  auto& queue = shadow.transfers[transfer.work.queue];
  if (!queue.empty() && queue.back().first == transfer.first && queue.back().end == transfer.end &&
      queue.back().writes == transfer.writes) {
    queue.pop_back();
  }
  queue.push_back(transfer);
}

}  // namespace twinptx::emulator
