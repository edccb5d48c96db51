// Whether two schedules of the same instructions order memory alike. If they do not, they differ
// for pointers that overlap or threads that race, although each register gets the same value.
#pragma once

#include "model/listing.h"

namespace twinptx::diff {

// Whether each load, store, atomic and barrier follows the same stores, atomics and barriers.
bool keeps_memory_order(const Listing& left, const Listing& right);

}  // namespace twinptx::diff
