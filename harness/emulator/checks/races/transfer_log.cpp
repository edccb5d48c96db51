#include "emulator/checks/races/transfer_log.h"

#include <algorithm>
#include <bit>
#include <cassert>

namespace twinptx::emulator {

void TransferLog::add(const TransferRecord& transfer, const StreamOrder& streams) {
  assert(transfer.first < transfer.end);
  auto& records = classes_[{std::bit_ceil(transfer.end - transfer.first), transfer.writes}];
  const auto behind_range = records.lower_bound({transfer.first, transfer.end + 1, 0});
  while (behind_range != records.begin()) {
    const auto last = std::prev(behind_range);
    const auto& earlier = last->second;
    const bool is_repeated = earlier.first == transfer.first && earlier.end == transfer.end;
    if (!is_repeated || !streams.precedes_current(earlier.work)) {
      break;
    }
    records.erase(last);
  }
  records[{transfer.first, transfer.end, transfer.work.queue}] = transfer;
}

std::vector<TransferRecord> TransferLog::conflicts(std::uint64_t first, std::uint64_t end,
                                                   bool writes, const StreamOrder& streams) const {
  std::vector<TransferRecord> found;
  for (const auto& [size_class, records] : classes_) {
    if (!writes && !size_class.writes) {
      continue;
    }
    const auto earliest_start = first - std::min(first, size_class.most_bytes - 1);
    for (auto at = records.lower_bound({earliest_start, 0, 0});
         at != records.end() && at->second.first < end; ++at) {
      if (at->second.overlaps(first, end) && !streams.precedes_current(at->second.work)) {
        found.push_back(at->second);
      }
    }
  }
  std::ranges::stable_sort(found, {}, [](const TransferRecord& each) { return each.work.number; });
  return found;
}

}  // namespace twinptx::emulator
