#include "model/listing.h"

namespace twinptx {

AccessCounts count_accesses(const Listing& listing) {
  AccessCounts counts;
  for (const auto& line : listing.lines) {
    if (line.access) {
      ++counts[*line.access];
    }
  }
  return counts;
}

}  // namespace twinptx
