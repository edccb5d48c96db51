// Makes a launch large enough to fill a GPU: more blocks, and sizes that grow with them.
#pragma once

#include "launches/search/trial.h"

namespace twinptx::launches {

// The result has run to its end on the emulator under every variant, and passed `is_good`. It is
// `small` itself if no larger launch does, or if its grid is fixed.
Trial scale_up(Subject& subject, const SearchSpace& space, const Trial& small,
               std::uint64_t resident_threads, bool (*is_good)(const Trial&));

}  // namespace twinptx::launches
