#include "emulator/checks/races/transfers.h"

#include <algorithm>
#include <cassert>

#include "emulator/checks/races/race_report.h"

namespace twinptx::emulator {
namespace {

// Those that race with the work that began last if it accesses all of this range in that way.
std::vector<TransferRecord> conflicts_in(const Shadow& shadow, std::uint64_t first,
                                         std::uint64_t end, bool writes, bool is_strong,
                                         const StreamOrder& streams) {
  auto conflicts = shadow.transfers.conflicts(first, end, writes, streams);
  for (const auto& [key, earlier] : shadow.displaced) {
    const bool are_both_strong = is_strong && key.second != plain_reads;
    if ((writes || earlier.writes) && !are_both_strong && earlier.overlaps(first, end) &&
        !streams.precedes_current(earlier.work)) {
      conflicts.push_back(earlier);
    }
  }
  return conflicts;
}

// The read or the write of one transfer.
class TransferCheck {
 public:
  TransferCheck(RaceState& state, const Transfer& transfer, const Transfer::Side& side, bool writes)
      : state_(state),
        transfer_(transfer),
        buffer_(*side.buffer),
        shadow_(state.history.shadow_of(*side.buffer)),
        record_{state.streams.current(), side.offset, side.offset + transfer.bytes, writes,
                transfer.kind} {}

  void run() {
    if (!state_.streams.add_current_to(shadow_.works)) {
      check_transfers();
      check_kernels();
    }
    shadow_.transfers.add(record_, state_.streams);
  }

 private:
  // Whether it writes what is there already, from one offset of the buffer up to another.
  [[nodiscard]] bool writes_same_value(std::uint64_t first, std::uint64_t end) const {
    if (!record_.writes || transfer_.kind == TransferKind::free) {
      return false;
    }
    const std::span present(buffer_.data + first, end - first);
    if (transfer_.kind == TransferKind::fill) {
      return std::ranges::all_of(present, [&](std::byte byte) { return byte == transfer_.value; });
    }
    return std::equal(present.begin(), present.end(),
                      transfer_.from.data + (first - record_.first));
  }

  void check_transfers() {
    for (const auto& other :
         conflicts_in(shadow_, record_.first, record_.end, record_.writes, false, state_.streams)) {
      const auto first = std::max(record_.first, other.first);
      const auto end = std::min(record_.end, other.end);
      const bool same_value = other.leaves_value() && writes_same_value(first, end);
      report_race(state_, {record_, buffer_, first, same_value}, other);
    }
  }

  void check_kernels() {
    constexpr PlaneSet writes = both_planes(plain_writes) | both_planes(strong_writes);
    for (unsigned index = 0; index < replaced_accesses; ++index) {
      const bool conflicts = record_.writes || (writes & one_plane(index)) != 0;
      if (conflicts && shadow_.planes[index]) {
        check_plane(*shadow_.planes[index]);
      }
    }
  }

  void check_plane(Plane& plane) {
    const auto last = (record_.end - 1 + shadow_.skew) >> shadow_.cell_shift;
    ShadowCell previous = 0;
    for (auto at = (record_.first + shadow_.skew) >> shadow_.cell_shift; at <= last; ++at) {
      plane.unpack(at);
      if (!plane.is_touched(at)) {
        at |= Plane::page_cells - 1;  // on to the next page
        continue;
      }
      // A wide access fills several cells, and counts once.
      if (const auto cell = plane.cells()[at]; cell != 0 && cell != previous) {
        previous = cell;
        check_cell(at, cell);
      }
    }
  }

  [[nodiscard]] bool precedes_transfer(ShadowCell cell) const {
    const auto& history = state_.history;
    return state_.streams.precedes_current(history.launch_of(history.epoch_of(cell)).work);
  }

  void check_cell(std::uint64_t at, ShadowCell cell) {
    const auto& epoch = state_.history.epoch_of(cell);
    if (precedes_transfer(cell)) {
      return;
    }
    const auto start = (at << shadow_.cell_shift) - shadow_.skew;
    const auto first = std::max(start, record_.first);
    const auto end = std::min(start + (1U << shadow_.cell_shift), record_.end);
    const bool same_value = state_.program.site(epoch.site).writes && writes_same_value(first, end);
    report_race(state_, {record_, buffer_, first, same_value}, cell);
    if (same_value) {
      check_replaced_access(at, first);
    }
  }

  void check_replaced_access(std::uint64_t at, std::uint64_t offset) {
    const auto& plane = shadow_.planes[replaced_accesses];
    if (!plane) {
      return;
    }
    plane->unpack(at);
    const auto cell = plane->is_touched(at) ? plane->cells()[at] : 0;
    if (cell != 0 && !precedes_transfer(cell)) {
      report_race(state_, {record_, buffer_, offset, false}, cell);
    }
  }

  RaceState& state_;
  const Transfer& transfer_;
  const Buffer& buffer_;
  Shadow& shadow_;
  TransferRecord record_;
};

}  // namespace

void check_transfer(RaceState& state, const Transfer& transfer) {
  assert(transfer.bytes > 0);
  if (transfer.from.buffer != nullptr) {
    TransferCheck(state, transfer, transfer.from, false).run();
  }
  if (transfer.to.buffer != nullptr) {
    TransferCheck(state, transfer, transfer.to, true).run();
  }
}

void note_first_access(const RaceState& state, Shadow& shadow) {
  shadow.launch = state.history.current().work.number;
  const bool follows_all = state.streams.add_current_to(shadow.works);
  std::erase_if(shadow.displaced,
                [&](const auto& entry) { return state.streams.finished(entry.second.work); });
  shadow.may_meet_transfer =
      !follows_all && (!shadow.transfers.empty() || !shadow.displaced.empty());
}

void check_concurrent_transfers(const CheckedAccess& access) {
  const auto& where = access.where;
  const auto bytes = access.site.bytes;
  const auto [lowest, highest] = std::ranges::minmax(where.offsets);
  const auto conflicts =
      conflicts_in(access.shadow, where.origin + lowest, where.origin + highest + bytes,
                   access.site.writes, access.site.is_strong(), access.state.streams);
  for (const auto& transfer : conflicts) {
    for_each_lane(where.lanes, [&](unsigned lane) {
      if (transfer.overlaps(where.offset(lane), where.offset(lane) + bytes)) {
        report_race(access, lane, transfer);
      }
    });
  }
}

}  // namespace twinptx::emulator
