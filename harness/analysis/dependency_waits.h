// Which instructions of a function, in PTX or in SASS, run before griddepcontrol.wait and which
// behind it. The back edges of loops do not count, so a later turn follows an earlier one's wait.
#pragma once

#include "analysis/subject.h"

namespace twinptx::analysis {

enum class WaitSide : std::uint8_t {
  apart,   // no path has both it and a wait
  ahead,   // a wait can follow it, and none can precede it
  behind,  // a wait can precede it
};

// A call of a function that waits is a wait too.
bool is_dependency_wait(const Build& build, const Site& site);

// By instruction, and by line of the listing.
std::vector<WaitSide> wait_sides(const Build& build, const Dataflow& flow);
std::vector<WaitSide> wait_sides(const Listing& sass);

// Whether early-load needs to see the kernel's SASS and source.
bool may_load_early(const Build& build);

}  // namespace twinptx::analysis
