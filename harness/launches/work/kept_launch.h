// A launch as a golden keeps it, so that the same work is measured next time whatever the search
// would find then. It is one line:
//
//   grid=4,1,1 block=256,1,1 shared=auto seed=0 ; in out=in+16 bias=null n=1024 a=0.3 ; ids=0..9
//
// After the shape come all arguments in their order. A pointer with no value has a region of its
// own, and an offset counts bytes. The last part has the regions whose contents are not the usual
// ones: the range of their integers, then "/" and that of their floats, then "/ascending". The
// first part ends in "endless" if lists have no end, and in "racy" if the launch was not clean.
// Before those stand any "cluster=2,1,1" and the words of the tensor maps.
#pragma once

#include "launches/search/trial.h"

namespace twinptx::launches {

std::string kept_text(const SearchSpace& space, const Trial& trial, bool is_clean);

bool was_clean(std::string_view kept);

struct Replay {
  Trial trial;                     // it has run on the one side
  bool has_same_arguments = true;  // else some are new or gone, and the results will differ
};

// Arguments go by their names, or by their places if only the names have changed. `space` has no
// statement. Throws Error if the text is damaged, or the kernel cannot take the launch.
Replay replay(std::string_view kept, Subject& subject, SearchSpace& space, std::size_t side,
              std::uint64_t most_steps);

}  // namespace twinptx::launches
