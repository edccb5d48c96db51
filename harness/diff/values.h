// Value numbering by hashes: two lines get one hash if they have one shape and read equal values,
// whatever their registers are called. It follows the order of the text, and not the branches.
#pragma once

#include <cstdint>
#include <vector>

#include "model/listing.h"

namespace twinptx::diff {

inline constexpr int no_writer = -1;

struct Values {
  // By line: a hash of its shape and of the values that it reads.
  std::vector<std::uint64_t> hashes;
  // By line and name: the line that last wrote it.
  std::vector<std::vector<int>> writers;
};

Values follow_values(const Listing& listing);

// A guarded instruction may leave its destination as it was, and so reads that too.
inline bool reads(const ListingLine& line, const NameUse& use) {
  return !use.written || line.guarded;
}

}  // namespace twinptx::diff
