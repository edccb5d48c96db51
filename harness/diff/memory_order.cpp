#include "diff/memory_order.h"

#include "diff/values.h"
#include "support/hash.h"

namespace twinptx::diff {
namespace {

// Other threads cannot see local memory or parameters, and nothing writes constants.
bool touches_common_memory(const ListingLine& line) {
  return line.access &&
         (line.access->space == Space::global || line.access->space == Space::shared ||
          line.access->space == Space::generic);
}

// Sums, so that loads may pass each other and names do not count.
std::uint64_t memory_order_hash(const Listing& listing) {
  const auto values = follow_values(listing);
  std::uint64_t effects = 0;
  std::uint64_t total = 0;
  for (std::size_t at = 0; at < listing.lines.size(); ++at) {
    const auto& line = listing.lines[at];
    const bool is_access = touches_common_memory(line);
    const bool has_effect = line.synchronizes || (is_access && line.access->is_store);
    if (is_access || has_effect) {
      total += hash_combine(values.hashes[at], effects);
    }
    if (has_effect) {
      effects += values.hashes[at];
    }
  }
  return total;
}

}  // namespace

bool keeps_memory_order(const Listing& left, const Listing& right) {
  return memory_order_hash(left) == memory_order_hash(right);
}

}  // namespace twinptx::diff
