// The copies, fills and frees that have accessed one buffer, indexed by their ranges.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "emulator/core/stream_order.h"

namespace twinptx::emulator {

// The read or the write of a copy, fill or stream-ordered free.
struct TransferRecord {
  Work work;
  std::uint64_t first = 0;  // offsets
  std::uint64_t end = 0;
  bool writes = false;
  TransferKind kind = TransferKind::copy;

  // Whether it is known to have written the bytes that are there.
  [[nodiscard]] bool leaves_value() const {
    return writes && kind != TransferKind::launch && kind != TransferKind::allocation;
  }
  [[nodiscard]] bool overlaps(std::uint64_t other_first, std::uint64_t other_end) const {
    return other_first < end && first < other_end;
  }
};

class TransferLog {
 public:
  [[nodiscard]] bool empty() const { return classes_.empty(); }

  // The transfer is the work that began last. It takes the place of earlier ones that it repeats:
  // whatever races with those races with it too.
  void add(const TransferRecord& transfer, const StreamOrder& streams);

  // Those that race with the work that began last if it reads, or writes, all of this range. The
  // oldest comes first.
  [[nodiscard]] std::vector<TransferRecord> conflicts(std::uint64_t first, std::uint64_t end,
                                                      bool writes,
                                                      const StreamOrder& streams) const;

 private:
  // Sorted by their starts, ranges of like length can be searched for overlaps.
  struct SizeClass {
    std::uint64_t most_bytes = 0;  // a power of two
    bool writes = false;

    auto operator<=>(const SizeClass&) const = default;
  };
  using Key = std::tuple<std::uint64_t, std::uint64_t, std::size_t>;  // first, end and queue

  std::map<SizeClass, std::map<Key, TransferRecord>> classes_;
};

}  // namespace twinptx::emulator
