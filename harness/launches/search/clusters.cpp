#include "launches/search/clusters.h"

#include "launches/search/shapes.h"
#include "ptx/instruction.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

struct ClusterUse {
  bool knows_its_cluster = false;
  bool reaches_other_blocks = false;
  Axes axes{};  // of a block's place in it
};

void note_cluster_use(const ptx::Instruction& instruction, ClusterUse& use) {
  using enum ptx::SpecialRegister;
  const bool is_barrier = instruction.is_any({ptx::Opcode::barrier, ptx::Opcode::bar});
  use.knows_its_cluster |= is_barrier && instruction.has(ptx::Modifier::cluster);
  use.reaches_other_blocks |=
      instruction.opcode == ptx::Opcode::mapa || instruction.has(ptx::Modifier::multicast);
  ptx::for_each_read(instruction, [&](const ptx::Term& term) {
    use.knows_its_cluster |=
        is_in(term.special, std::array{clusterid, nclusterid, cluster_ctaid, cluster_nctaid,
                                       cluster_ctarank, cluster_nctarank});
    use.axes[term.axis] |= term.special == cluster_ctaid;
  });
}

ClusterUse cluster_use_of(const Subject& subject) {
  ClusterUse use;
  for (const auto& side : subject.sides) {
    use.knows_its_cluster |= directive_shape(side.code(), ".explicitcluster").has_value();
    for (const auto& body : side.code().kernel.bodies) {
      for (const auto& instruction : body.function.instructions) {
        note_cluster_use(instruction, use);
      }
    }
  }
  return use;
}

// A block by itself has no race with its neighbours, so that size would excuse them all.
std::vector<LaunchShape> likely_clusters(const ClusterUse& use) {
  std::vector<LaunchShape> sizes{{2, 1, 1}, {4, 1, 1}, {8, 1, 1}, {3, 1, 1}};
  if (use.axes[1]) {
    sizes.insert(sizes.begin(), {{2, 2, use.axes[2] ? 2U : 1U}, {1, 2, 1}});
  }
  if (!use.reaches_other_blocks) {
    sizes.push_back(single_block);
  }
  return sizes;
}

}  // namespace

LaunchShape in_whole_clusters(LaunchShape grid, const LaunchShape& cluster) {
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    grid[axis] = (grid[axis] + cluster[axis] - 1) / cluster[axis] * cluster[axis];
  }
  return grid;
}

Clusters find_clusters(const Subject& subject, const StatedLaunch& stated) {
  const auto& code = subject.lead().code();
  std::optional<LaunchShape> required;
  bool is_implied = true;  // clang 22 drops __cluster_dims__
  for (const auto& side : subject.sides) {
    const auto own = directive_shape(side.code(), ".reqnctapercluster");
    required = required ? required : own;
    is_implied = is_implied && own;
  }
  const auto most = directive_shape(code, ".maxclusterrank");
  const auto is_too_large = [&](const LaunchShape& size) {
    return most && volume(size) > (*most)[0];
  };
  const auto splits_grid = [&](const LaunchShape& size) {
    return stated.grid && in_whole_clusters(*stated.grid, size) != *stated.grid;
  };
  if (const auto size = stated.cluster ? stated.cluster : required) {
    if ((required && *size != *required) || is_too_large(*size) || volume(*size) == 0) {
      throw Error("its code does not allow clusters of {}", join(*size, ","));
    }
    if (splits_grid(*size)) {
      throw Error("its grid is no whole number of clusters of {}", join(*size, ","));
    }
    return {.sizes = {*size}, .is_required = required.has_value(), .is_implied = is_implied};
  }
  // <<<>>> gives no cluster.
  const auto use = cluster_use_of(subject);
  if (!subject.sites.empty() || (!use.knows_its_cluster && !use.reaches_other_blocks)) {
    return {};
  }
  auto sizes = likely_clusters(use);
  std::erase_if(sizes, is_too_large);
  std::erase_if(sizes, splits_grid);
  if (sizes.empty()) {
    sizes = {single_block};
  }
  return {.sizes = std::move(sizes), .is_guess = true};
}

}  // namespace twinptx::launches
