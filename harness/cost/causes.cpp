#include "cost/causes.h"

#include <functional>
#include <set>

#include "cost/cures.h"
#include "model/findings/costs.h"
#include "support/text.h"

namespace twinptx::cost {
namespace {

constexpr double least_reported_gain = 1.05;

// The instructions that a rule holds against a kernel.
struct Culprits {
  Rule rule = Rule::none;
  Cause cause = Cause::none;
  std::vector<const InstructionCounts*> instructions;
  std::int64_t Counts::* weight = nullptr;  // by which the worst line is chosen
  findings::DearLines values;
};

using Choice = std::function<bool(const InstructionCounts&)>;

Culprits culprits(Rule rule, const Profile& profile, std::int64_t Counts::* weight,
                  const Choice& is_chosen) {
  Culprits found{.rule = rule, .weight = weight};
  for (const auto& instruction : profile.instructions) {
    if (instruction.counts.*weight > 0 && is_chosen(instruction)) {
      found.instructions.push_back(&instruction);
      const bool is_load = instruction.opcode.starts_with("LD");
      found.values.has_loads |= is_load;
      found.values.has_stores |= !is_load;
    }
  }
  return found;
}

Counts sum_of(const Culprits& found) {
  Counts sum;
  for (const auto* instruction : found.instructions) {
    sum += instruction->counts;
  }
  return sum;
}

double quotient(std::int64_t dividend, std::int64_t divisor) {
  return static_cast<double>(dividend) / static_cast<double>(std::max<std::int64_t>(divisor, 1));
}

bool is_swap(const InstructionCounts& instruction) {
  return contains(instruction.opcode, ".CAS") && !contains(instruction.opcode, ".SPIN");
}

Culprits bank_conflicts(const Profile& profile) {
  auto found = culprits(Rule::bank_conflict, profile, &Counts::excess_wavefronts,
                        [](const InstructionCounts& instruction) {
                          const auto& counts = instruction.counts;
                          return counts.colliding_atomics == 0 &&
                                 3 * counts.excess_wavefronts >= counts.shared_wavefronts;
                        });
  const auto sum = sum_of(found);
  found.values.factor =
      quotient(sum.shared_wavefronts, sum.shared_wavefronts - sum.excess_wavefronts);
  return found;
}

// A row that is merely misaligned takes a sector more, and a lane alone a sector anyway.
Culprits uncoalesced_accesses(const Profile& profile) {
  auto found = culprits(Rule::uncoalesced_access, profile, &Counts::excess_sectors,
                        [](const InstructionCounts& instruction) {
                          const auto& counts = instruction.counts;
                          return 5 * counts.excess_sectors >= 3 * counts.global_sectors &&
                                 counts.excess_sectors >= 4 * counts.warp_instructions &&
                                 counts.copied_bytes == 0;
                        });
  const auto sum = sum_of(found);
  found.values.factor = quotient(sum.global_sectors, sum.global_sectors - sum.excess_sectors);
  return found;
}

Culprits scattered_constants(const Profile& profile) {
  auto found = culprits(Rule::scattered_constant, profile, &Counts::constant_passes,
                        [](const InstructionCounts& instruction) {
                          const auto& counts = instruction.counts;
                          return counts.constant_passes >= 4 * counts.warp_instructions;
                        });
  const auto sum = sum_of(found);
  found.values.factor = quotient(sum.constant_passes, sum.warp_instructions);
  return found;
}

Culprits byte_loops(const Profile& profile) {
  auto found = culprits(Rule::narrow_access, profile, &Counts::copied_bytes,
                        [](const InstructionCounts& instruction) {
                          // Bytes that neighbouring lanes copy are coalesced, and move as one.
                          const auto& counts = instruction.counts;
                          return 2 * counts.copied_bytes >= counts.warp_instructions &&
                                 counts.excess_sectors + counts.local_sectors > 0;
                        });
  found.cause = Cause::byte_loop;
  return found;
}

Culprits divergent_branches(const Profile& profile) {
  const auto idle = profile.total.idle_lanes;
  // A third of all lanes' turns must be lost, or the few that run alone would not matter.
  const bool matters = 2 * idle >= profile.total.active_lanes;
  auto found = culprits(Rule::divergence, profile, &Counts::idle_lanes,
                        [&](const InstructionCounts& instruction) {
                          return matters && 8 * instruction.counts.idle_lanes >= idle;
                        });
  Counts parted;
  for (const auto& [opcode, location, counts] : profile.instructions) {
    if (counts.active_lanes < 28 * counts.warp_instructions) {
      parted += counts;
    }
  }
  found.values.factor = std::max(quotient(32 * parted.warp_instructions, parted.active_lanes), 1.0);
  return found;
}

Culprits contended_atomics(const Profile& profile) {
  return culprits(Rule::atomic_contention, profile, &Counts::warp_instructions,
                  [](const InstructionCounts& instruction) {
                    const auto& counts = instruction.counts;
                    return counts.contended_atomics + counts.colliding_atomics > 0;
                  });
}

// No atomic multiplies, so a loop that does has no shorter form.
Culprits swap_loops(const Profile& profile) {
  const auto multiplies = [](const InstructionCounts& instruction) {
    return is_one_of(instruction.opcode, {"IMAD", "FMUL", "FFMA", "DMUL", "DFMA"}) ||
           base_opcode(instruction) == "MUFU";
  };
  return culprits(Rule::cas_loop, profile, &Counts::updating_swaps,
                  [&](const InstructionCounts& instruction) {
                    constexpr std::ptrdiff_t reach = 3;
                    const auto* const first = profile.instructions.data();
                    const auto* const start = &instruction - std::min(&instruction - first, reach);
                    return is_swap(instruction) && std::none_of(start, &instruction, multiplies);
                  });
}

// Either another variant does with fewer, or the compiler has put it before a compare-and-swap.
Culprits added_fences(const Profile& profile, const std::vector<Profile>& profiles) {
  const auto dearer_than = [&](const Profile& rival) {
    return profile.estimate.of(Resource::fences) > 1.5 * rival.estimate.of(Resource::fences);
  };
  const auto rival = std::ranges::find_if(profiles, dearer_than);
  const auto precedes_swap = [&](const InstructionCounts& fence) {
    constexpr std::ptrdiff_t reach = 12;
    const auto* const last = std::to_address(profile.instructions.end());
    return std::any_of(&fence, &fence + std::min(last - &fence, reach), [&](const auto& next) {
      return is_swap(next) && next.location == fence.location;
    });
  };
  const auto is_fence = [](const InstructionCounts& instruction) {
    return instruction.counts.system_fences + instruction.counts.device_fences > 0;
  };
  auto found = culprits(Rule::added_fence, profile, &Counts::system_fences, precedes_swap);
  if (found.instructions.empty() && rival != profiles.end()) {
    found = culprits(Rule::added_fence, profile, &Counts::warp_instructions, is_fence);
    found.values = {.rival = rival->variant};
  }
  return found;
}

// A load through the read-only path is known not to alias, so it stays for another reason.
Culprits accesses_kept_in_loops(const Profile& profile) {
  std::int64_t most_stores = 0;
  // Of the loops that move on through memory. Any other only does the same work again.
  std::set<std::int64_t> turns;
  for (const auto& [opcode, location, counts] : profile.instructions) {
    if (counts.global_sectors > 0 && 2 * counts.repeated_accesses < counts.warp_instructions) {
      turns.insert(counts.warp_instructions);
    }
    if (opcode.starts_with("ST") && counts.global_sectors > 0) {
      most_stores = std::max(most_stores, counts.warp_instructions);
    }
  }
  return culprits(Rule::aliasing, profile, &Counts::repeated_accesses,
                  [&](const InstructionCounts& instruction) {
                    const auto& counts = instruction.counts;
                    return 4 * counts.repeated_accesses >= 3 * counts.warp_instructions &&
                           most_stores >= counts.warp_instructions &&
                           turns.contains(counts.warp_instructions) &&
                           !contains(instruction.opcode, ".CONSTANT");
                  });
}

Culprits less_unrolled_loops(const Profile& profile, const std::vector<Profile>& profiles) {
  const auto turns = profile.total.loop_turns;
  const auto latency_of = [](const Profile& each) { return each.estimate.of(Resource::latency); };
  const auto rival = std::ranges::min_element(
      profiles, {}, [](const Profile& each) { return each.total.loop_turns; });
  // Where it is hidden on a full card, it still slows a small launch down.
  const bool is_felt = profile.estimate.cycles >= least_reported_gain * rival->estimate.cycles ||
                       latency_of(profile) >= 1.5 * latency_of(*rival);
  // A loop that is unrolled whole takes no turn, and runs once in each warp.
  const auto least_turns = rival->total.warps;
  const auto factor = quotient(turns + least_turns, rival->total.loop_turns + least_turns);
  // A rival that does less work is no proof of unrolling.
  const bool is_lost = is_felt && factor >= 1.75 &&
                       profile.total.distinct_bytes == rival->total.distinct_bytes &&
                       profile.total.idle_lanes <= 2 * rival->total.idle_lanes;
  auto found = culprits(Rule::lost_unrolling, profile, &Counts::loop_turns,
                        [&](const InstructionCounts& instruction) {
                          return is_lost && 4 * instruction.counts.loop_turns >= turns;
                        });
  found.values = {.factor = factor,
                  .rival = rival->variant,
                  .latency_ratio = latency_of(profile) / latency_of(*rival)};
  return found;
}

Finding finding_of(const Culprits& found, const Profile& profile, bool has_invented_data) {
  std::map<Location, std::int64_t> weights;
  for (const auto* instruction : found.instructions) {
    weights[instruction->location] += instruction->counts.*found.weight;
  }
  const auto worst = std::ranges::max_element(
      weights, {}, [](const auto& line) { return std::pair(line.first.line > 0, line.second); });
  Finding finding{.rule = found.rule,
                  .variant = profile.variant,
                  .location = worst->first,
                  .cause = found.cause,
                  .values = found.values};
  for (const auto& [location, weight] : weights) {
    if (location != finding.location && location.line > 0) {
      finding.related.push_back({location, "likewise"});
    }
  }
  finding = make_finding(std::move(finding));
  const auto sum = sum_of(found);
  const bool is_of_code = found.rule == Rule::cas_loop || found.rule == Rule::added_fence ||
                          found.rule == Rule::lost_unrolling || found.rule == Rule::aliasing ||
                          found.cause == Cause::byte_loop;
  // How often each lane goes round a loop follows from the sizes.
  const auto is_its_loop = [&](const InstructionCounts& instruction) {
    return instruction.counts.loop_turns > 0 && instruction.location == finding.location;
  };
  const bool follows_data =
      2 * sum.data_dependent >= sum.warp_instructions ||
      (found.rule == Rule::divergence && std::ranges::any_of(profile.instructions, is_its_loop));
  if (has_invented_data && !is_of_code && follows_data) {
    accept(finding, AcceptedBy::other, "it rests on data that was invented");
  }
  return finding;
}

}  // namespace

std::vector<Finding> find_causes(const std::vector<Profile>& profiles, bool has_invented_data) {
  std::vector<Finding> all;
  std::set<std::pair<std::string, Rule>> present;  // by variant, whatever it costs there
  for (const auto& profile : profiles) {
    for (const auto& found :
         {bank_conflicts(profile), uncoalesced_accesses(profile), scattered_constants(profile),
          byte_loops(profile), divergent_branches(profile), contended_atomics(profile),
          swap_loops(profile), added_fences(profile, profiles), accesses_kept_in_loops(profile),
          less_unrolled_loops(profile, profiles)}) {
      if (found.instructions.empty()) {
        continue;
      }
      present.emplace(profile.variant, found.rule);
      auto finding = finding_of(found, profile, has_invented_data);
      if (const std::array alone{&std::as_const(finding)};
          found.rule == Rule::lost_unrolling ||
          gain_of_curing(alone, profile) >= least_reported_gain) {
        all.push_back(std::move(finding));
      }
    }
  }
  for (auto& finding : all) {
    for (const auto& profile : profiles) {
      if (!present.contains({profile.variant, finding.rule})) {
        finding.avoided_by.push_back(profile.variant);
      }
    }
  }
  return all;
}

}  // namespace twinptx::cost
