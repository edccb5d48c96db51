// What the launches so far have not done, next to code that they have reached.
#pragma once

#include "launches/search/trial.h"

namespace twinptx::launches {

struct Target {
  std::size_t side = 0;
  std::size_t block = 0;    // has been reached
  Feats wanted = 0;         // one of them
  std::uint64_t worth = 0;  // about as many instructions as lie behind it
  // The copies of an unrolled branch share one, so that they are not each tried anew.
  std::uint64_t kind = 0;
};

std::vector<Target> find_targets(const Subject& subject, const Coverage& coverage,
                                 std::size_t side);

}  // namespace twinptx::launches
