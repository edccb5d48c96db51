// occupancy: fewer blocks fit on a multiprocessor than under another variant.
#include "analysis/rules/checks.h"

namespace twinptx::analysis {

namespace {

// The variant with the most blocks. One that saves registers through local memory comes last.
const Build* best_occupant(const Build& build, const Subject& subject) {
  const auto rank = [&](const Build& each) {
    return std::pair(each.facts.frame_bytes <= build.facts.frame_bytes, each.facts.blocks_per_sm);
  };
  const Build* best = nullptr;
  for (const auto& rival : subject.builds) {
    if (rival.facts.block_threads == build.facts.block_threads && build.facts.blocks_per_sm &&
        rival.facts.blocks_per_sm > build.facts.blocks_per_sm &&
        (best == nullptr || rank(rival) > rank(*best))) {
      best = &rival;
    }
  }
  return best;
}

// Why the step is only a note, if it is.
std::string occupancy_excuse(const KernelFacts& own, const Build& best) {
  if (best.facts.frame_bytes > own.frame_bytes) {
    return best.variant + " pays for its registers with local memory";
  }
  const bool is_small = 4 * *own.blocks_per_sm > 3 * *best.facts.blocks_per_sm;
  return is_small ? "under a quarter of the blocks are lost" : "";
}

}  // namespace

Findings check_occupancy(const Build& build, const Subject& subject) {
  const auto& own = build.facts;
  const auto* best = best_occupant(build, subject);
  if (best == nullptr) {
    return {};
  }
  const auto& other = best->facts;
  const bool by_shared = own.shared_bytes > other.shared_bytes && own.registers <= other.registers;
  const auto resource =
      by_shared ? fmt::format("{} bytes of shared memory, against {},", *own.shared_bytes,
                              *other.shared_bytes)
                : fmt::format("{} registers, against {},", *own.registers, *other.registers);
  Finding finding{.cause = by_shared ? "shared-memory" : "registers",
                  .bytes = *other.occupancy_percent - *own.occupancy_percent};
  finding.message =
      fmt::format("{} lower occupancy to {}% from {}'s {}% at {} threads a block{}", resource,
                  *own.occupancy_percent, best->variant, *other.occupancy_percent,
                  *own.block_threads, own.launch_bound_threads ? "" : " (assumed)");
  finding.hint =
      fmt::format("if the kernel waits on memory, ask for the step with __launch_bounds__({}, {})",
                  *own.block_threads, *other.blocks_per_sm);
  finding.accepted = occupancy_excuse(own, *best);
  return {finding};
}

}  // namespace twinptx::analysis
