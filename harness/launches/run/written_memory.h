// What a launch left in its regions and variables, and which store left it.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "launches/kernel_launch.h"
#include "model/stored_as.h"

namespace twinptx::launches {

// Memory is filled and followed in granules, which count from the pointer to their region.
inline constexpr std::int64_t granule_bytes = 256;

using GranuleBytes = std::array<std::byte, granule_bytes>;

struct StoreSite {
  Location location;
  std::array<StoredAs, 32> stored{};  // by the offset in one lane's bytes
  unsigned bytes = 1;
  unsigned element_bytes = 1;
};

struct WrittenGranule {
  GranuleBytes before{};
  GranuleBytes after{};
  std::array<std::uint16_t, granule_bytes> stores{};  // the last one's index plus 1, or 0
};

struct WrittenRegion {
  std::string name;
  std::map<std::int64_t, WrittenGranule> granules;  // by number
};

struct WrittenMemory {
  std::vector<WrittenRegion> regions;  // those that were written: the pointers', then variables
  std::vector<StoreSite> sites;
};

}  // namespace twinptx::launches
