// occupancy: fewer blocks fit on a multiprocessor than under another variant.
#include "analysis/rules/checks.h"

namespace twinptx::analysis {

Findings check_occupancy(const Build& build, const Subject& subject) {
  const auto& own = build.facts;
  const Build* best = &build;
  for (const auto& rival : subject.builds) {
    if (rival.facts.block_threads == own.block_threads &&
        rival.facts.blocks_per_sm > best->facts.blocks_per_sm) {
      best = &rival;
    }
  }
  if (best == &build || !own.blocks_per_sm) {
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
  return {finding};
}

}  // namespace twinptx::analysis
