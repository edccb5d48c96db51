// The view that stays readable across compilers: what each side made of each source line.
#pragma once

#include <vector>

#include "model/kernel_diff.h"
#include "model/listing.h"

namespace twinptx::diff {

// In the order of files and lines. The rows' text is left for the caller, who has the files.
std::vector<SourceRow> source_rows(const Listing& left, const Listing& right);

}  // namespace twinptx::diff
