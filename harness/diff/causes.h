// Names what changed between two listings.
#pragma once

#include "model/listing.h"
#include "support/text.h"

namespace twinptx::diff {

// From the left side to the right one. Never empty.
Strings name_causes(const Listing& left, const Listing& right);

}  // namespace twinptx::diff
