// The sizes of cluster that a kernel may be meant for.
#pragma once

#include "launches/subject.h"
#include "model/stated_launch.h"

namespace twinptx::launches {

struct Clusters {
  std::vector<LaunchShape> sizes{single_block};  // the likeliest first
  bool is_required = false;                      // the code has its size
  bool is_implied = false;  // under every variant, so that the launch need not give it
  bool is_guess = false;
};

// Throws Error if what is stated does not suit the kernel.
Clusters find_clusters(const Subject& subject, const StatedLaunch& stated);

// The least grid of whole clusters that holds this one.
LaunchShape in_whole_clusters(LaunchShape grid, const LaunchShape& cluster);

}  // namespace twinptx::launches
