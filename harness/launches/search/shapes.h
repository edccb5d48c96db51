// The sizes of block and grid that a kernel may be meant for.
#pragma once

#include "launches/search/clusters.h"

namespace twinptx::launches {

struct Shapes {
  std::vector<LaunchShape> blocks;  // the likeliest first; never empty
  // Those that a real launch would have: what the code or the source points to, or else 256
  // threads.
  std::vector<LaunchShape> usual_blocks;
  bool has_fixed_blocks = false;  // the code or the source allows no others
  std::uint64_t most_threads = 0;
  LaunchShape grid{};  // to start from
  Axes has_fixed_grid_axis{};
  Axes thread_axes{};  // that some variant reads
  Clusters clusters;
};

// The numbers of one such as ".reqntid", if the kernel has it.
std::optional<LaunchShape> directive_shape(const KernelCode& code, std::string_view name);

// From what is stated, the launch bounds, the constants in <<<>>>, the arguments of a template, the
// sizes of shared arrays, and the indices that are read. Throws if a stated block cannot run.
Shapes find_shapes(const Subject& subject, const StatedLaunch& stated);

// False if a commit has changed the cluster or the block that the kernel must have or is given.
bool takes_same_blocks(const KernelCode& code, const std::vector<LaunchSite>& sites,
                       const KernelCode& other, const std::vector<LaunchSite>& other_sites);

}  // namespace twinptx::launches
