// occupancy: fewer blocks fit on a multiprocessor than under another variant.
#include <cassert>

#include "analysis/facts.h"
#include "analysis/rules/checks.h"
#include "model/findings/registers.h"

namespace twinptx::analysis {
namespace {

// The variant with the most blocks. One that saves registers through local memory comes last.
const Build* rival_with_most_blocks(const Build& build, const Subject& subject) {
  const auto rank = [&](const Build& each) {
    return std::pair(each.facts.frame_bytes <= build.facts.frame_bytes, each.facts.blocks_per_sm);
  };
  const Build* best = nullptr;
  for (const auto& rival : subject.builds) {
    const bool has_more_blocks = rival.facts.block_threads == build.facts.block_threads &&
                                 rival.facts.blocks_per_sm > build.facts.blocks_per_sm;
    if (has_more_blocks && (best == nullptr || rank(rival) > rank(*best))) {
      best = &rival;
    }
  }
  return best;
}

Cause scarce_resource(const KernelFacts& own, const KernelFacts& rival, std::string_view arch) {
  const bool has_more_barriers = rival.named_barriers && own.named_barriers > rival.named_barriers;
  if (has_more_barriers && is_limited_by_barriers(own, arch)) {
    return Cause::named_barriers;
  }
  if (own.shared_bytes > rival.shared_bytes && own.registers <= rival.registers) {
    return Cause::shared_memory;
  }
  return Cause::registers;
}

Figure resource_of(const KernelFacts& facts, Cause cause) {
  if (cause == Cause::named_barriers) {
    return facts.named_barriers;
  }
  return cause == Cause::shared_memory ? facts.shared_bytes : facts.registers;
}

findings::Occupancy occupancy_of(const KernelFacts& facts, Cause cause) {
  const auto resource = resource_of(facts, cause);
  assert(resource && facts.blocks_per_sm && facts.occupancy_percent);
  return {*resource, *facts.blocks_per_sm, *facts.occupancy_percent};
}

// The threads that __launch_bounds__ may name without breaking a launch.
Figure safe_launch_bound(const Build& build) {
  const auto& facts = build.facts;
  if (facts.launch_bound_threads == facts.block_threads || build.knows_every_block) {
    return facts.block_threads;
  }
  return std::nullopt;
}

// Why the step is only a note, if it is.
std::string occupancy_excuse(const KernelFacts& own, const Build& rival) {
  if (rival.facts.frame_bytes > own.frame_bytes) {
    return rival.variant + " pays for its registers with local memory";
  }
  if (4 * *own.blocks_per_sm > 3 * *rival.facts.blocks_per_sm) {
    return "under a quarter of the blocks are lost";
  }
  return "";
}

}  // namespace

Findings check_occupancy(const Build& build, const Subject& subject) {
  const auto& own = build.facts;
  const auto* rival = rival_with_most_blocks(build, subject);
  if (!own.blocks_per_sm || rival == nullptr) {
    return {};
  }
  const auto& other = rival->facts;
  const auto cause = scarce_resource(own, other, build.cubin->arch);
  assert(own.block_threads);
  const findings::LowerOccupancy values{
      .own = occupancy_of(own, cause),
      .rival = occupancy_of(other, cause),
      .rival_variant = rival->variant,
      .block_threads = *own.block_threads,
      .is_block_assumed = !own.launch_bound_threads && !build.launched_threads,
      .safe_bound = safe_launch_bound(build)};
  return {Finding{.cause = cause,
                  .values = values,
                  .accepted = occupancy_excuse(own, *rival),
                  .bytes = values.rival.percent - values.own.percent}};
}

}  // namespace twinptx::analysis
