#include "cost/cures.h"

#include <cmath>
#include <set>

#include "model/findings/registers.h"
#include "support/text.h"

namespace twinptx::cost {
namespace {

using Member = std::int64_t Counts::*;

// Both compilers unroll a short loop at least so far.
constexpr double loads_of_unrolled_loop = 4;

void scale_counts(Counts& counts, double factor, std::initializer_list<Member> members) {
  for (const auto member : members) {
    counts.*member = std::llround(static_cast<double>(counts.*member) * factor);
  }
}

// The instruction runs less often, and the kernel still moves the same data.
void run_less_often(Counts& counts, double factor) {
  const auto whole = counts;
  for (const auto& count : count_table) {
    scale_counts(counts, factor, {count.member});
  }
  for (const auto member :
       {&Counts::blocks, &Counts::warps, &Counts::streamed_bytes, &Counts::fetched_sectors,
        &Counts::fetched_lines, &Counts::idle_cycles}) {
    counts.*member = whole.*member;
  }
}

double share(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 1 : static_cast<double>(part) / static_cast<double>(whole);
}

double needed_share_of_sectors(const Counts& counts) {
  return share(counts.global_sectors - counts.excess_sectors, counts.global_sectors);
}

void coalesce(Counts& counts) {
  scale_counts(counts, needed_share_of_sectors(counts),
               {&Counts::cache_wavefronts, &Counts::stored_sectors, &Counts::stored_lines,
                &Counts::merged_sectors, &Counts::atomic_passes});
  counts.revisited_sectors = counts.returned_bytes = 0;
  counts.streamed_bytes = std::min(counts.streamed_bytes, counts.distinct_bytes);
  constexpr std::int64_t line_sectors = 4;
  counts.stored_lines = std::min(counts.stored_lines, counts.stored_sectors / line_sectors + 1);
  counts.fetched_sectors =
      std::min(counts.fetched_sectors, counts.global_sectors - counts.excess_sectors);
  counts.fetched_lines = std::min(counts.fetched_lines, counts.fetched_sectors / line_sectors + 1);
}

void widen(Counts& counts) {
  const auto memory_cycles = counts.memory_cycles;
  run_less_often(counts, needed_share_of_sectors(counts));
  counts.memory_cycles = memory_cycles;
}

void cure_instruction(const Finding& finding, Counts& counts) {
  constexpr double bytes_of_wide_copy = 16;
  constexpr double lanes = 32;
  // A multiplication and a shift take the place of a division.
  constexpr double rest_of_division = 0.25;
  // Through L1, with lanes that fall in its banks at random.
  constexpr std::int64_t passes_of_table_load = 4;
  switch (static_cast<Rule>(finding.rule)) {
    case Rule::local_memory:
    case Rule::param_copy:
    case Rule::register_spill:
    case Rule::added_fence:
    case Rule::aliasing:
      run_less_often(counts, 0);
      break;
    case Rule::narrow_access:
      if (finding.cause == Cause::byte_loop) {
        run_less_often(counts, 1 / bytes_of_wide_copy);
      } else {
        widen(counts);
      }
      break;
    case Rule::uncoalesced_access:
      coalesce(counts);
      break;
    case Rule::bank_conflict:
      scale_counts(
          counts,
          share(counts.shared_wavefronts - counts.excess_wavefronts, counts.shared_wavefronts),
          {&Counts::shared_wavefronts, &Counts::running_cycles});
      break;
    case Rule::scattered_constant:
      counts.cache_wavefronts += passes_of_table_load * counts.warp_instructions;
      counts.constant_passes = counts.constant_misses = 0;
      break;
    case Rule::fp64:
      counts.fp64_slots = counts.special_slots = 0;
      break;
    case Rule::slow_division:
      run_less_often(counts, rest_of_division);
      break;
    case Rule::divergence:
      run_less_often(counts, share(counts.active_lanes, counts.warp_instructions) / lanes);
      break;
    case Rule::atomic_contention:
      run_less_often(counts, 1 / lanes);
      break;
    case Rule::cas_loop:
      scale_counts(counts, 0.5, {&Counts::atomic_passes, &Counts::shared_wavefronts});
      scale_counts(counts, 0.125, {&Counts::contended_atomics});
      counts.memory_cycles = 0;
      break;
    default:
      break;  // only another variant can tell what these cost
  }
}

bool is_global_or_generic_access(const InstructionCounts& instruction) {
  return is_one_of(base_opcode(instruction), {"LDG", "STG", "LD", "ST"});
}

// Such variables answer for all local traffic, also where the compiler has lost their line.
bool fills_frame(const Finding& finding, const Profile& profile) {
  constexpr std::int64_t lanes = 32;
  return (finding.rule == Rule::local_memory || finding.rule == Rule::param_copy) &&
         finding.bytes * lanes * profile.total.local_warps >= profile.total.local_bytes;
}

// Whether the instruction is of the kind that findings of the rule are about.
bool is_behind(const Finding& finding, const InstructionCounts& instruction) {
  const auto opcode = base_opcode(instruction);
  const auto& counts = instruction.counts;
  const bool touches_memory =
      counts.global_sectors + counts.local_sectors + counts.shared_wavefronts > 0;
  const bool is_local = is_one_of(opcode, {"LDL", "STL"}) || counts.local_sectors > 0;
  const bool is_atomic = opcode.starts_with("ATOM") || is_one_of(opcode, {"RED", "REDG"});
  switch (static_cast<Rule>(finding.rule)) {
    case Rule::local_memory:
    case Rule::register_spill:
      return is_local;
    case Rule::param_copy:
      return is_local || counts.constant_passes > 0;
    case Rule::narrow_access:
      return finding.cause == Cause::byte_loop || is_global_or_generic_access(instruction);
    case Rule::generic_address:
      return is_one_of(opcode, {"LD", "ST"});
    case Rule::lost_readonly:
      return is_one_of(opcode, {"LDG", "LD"});
    case Rule::fp64:
      return contains(instruction.opcode, ".F64") ||
             is_one_of(opcode, {"DADD", "DMUL", "DFMA", "DSETP"});
    case Rule::call:
      return opcode == "CALL";
    case Rule::slow_division:
      return !touches_memory;
    case Rule::uncoalesced_access:
      return counts.excess_sectors > 0;
    case Rule::bank_conflict:
      return counts.excess_wavefronts > 0;
    case Rule::scattered_constant:
      return counts.constant_passes > counts.warp_instructions;
    case Rule::divergence:
      return !touches_memory;
    case Rule::atomic_contention:
    case Rule::cas_loop:
      return is_atomic;
    case Rule::added_fence:
      return opcode == "MEMBAR";
    case Rule::aliasing:
      return counts.repeated_accesses > 0;
    default:
      return true;
  }
}

// The PTX and the SASS may put an instruction on different lines. With none of its kind on the
// finding's lines, all of its kind count.
std::vector<std::size_t> instructions_behind(const Finding& finding, const Profile& profile) {
  const auto lines = lines_of(finding);
  const bool is_anywhere = finding.rule == Rule::register_spill ||
                           finding.rule == Rule::divergence || fills_frame(finding, profile);
  std::vector<std::size_t> of_kind;
  std::vector<std::size_t> on_lines;
  for (std::size_t at = 0; at < profile.instructions.size(); ++at) {
    if (is_behind(finding, profile.instructions[at])) {
      of_kind.push_back(at);
      if (is_anywhere || is_in(profile.instructions[at].location, lines)) {
        on_lines.push_back(at);
      }
    }
  }
  return on_lines.empty() ? of_kind : on_lines;
}

// A load cannot move ahead of a store that may alias it, so each waits by itself.
std::vector<std::size_t> loads_held_back(const std::vector<std::size_t>& kept_in_loop,
                                         const Profile& profile) {
  std::vector<std::size_t> loads;
  std::size_t next = 0;
  for (const auto store : kept_in_loop) {
    const auto& [opcode, location, counts] = profile.instructions[store];
    if (!opcode.starts_with("ST")) {
      continue;
    }
    for (auto at = store; at > next; --at) {
      const auto& before = profile.instructions[at - 1];
      if (before.counts.warp_instructions != counts.warp_instructions) {
        break;
      }
      if (before.counts.memory_cycles > 0 && !contains(before.opcode, ".CONSTANT")) {
        loads.push_back(at - 1);
      }
    }
    next = store + 1;
  }
  return loads;
}

}  // namespace

bool has_price(Rule rule) { return rule_info(rule).has_price; }

bool is_reached(const Finding& finding, const Profile& profile) {
  const auto behind = instructions_behind(finding, profile);
  return behind.empty() || std::ranges::any_of(behind, [&](std::size_t at) {
           const auto& counts = profile.instructions[at].counts;
           return counts.warp_instructions > 0 &&
                  (!is_global_or_generic_access(profile.instructions[at]) ||
                   counts.global_sectors + counts.local_sectors + counts.shared_wavefronts > 0);
         });
}

double gain_of_curing(std::span<const Finding* const> findings, const Profile& profile) {
  std::map<std::size_t, Counts> cured;
  std::set<std::pair<std::size_t, Rule>> done;
  auto machine = profile.machine;
  const auto cured_counts = [&](std::size_t at) -> Counts& {
    return cured.try_emplace(at, profile.instructions[at].counts).first->second;
  };
  const bool has_swap_loop = std::ranges::any_of(
      findings, [](const Finding* finding) { return finding->rule == Rule::cas_loop; });
  for (const auto* finding : findings) {
    // The atomic that takes the place of the loop has the same addresses.
    if (has_swap_loop && finding->rule == Rule::atomic_contention) {
      continue;
    }
    if (const auto* lower = finding->values.get_if<findings::LowerOccupancy>()) {
      machine.resident_warps = profile.machine.resident_warps * lower->rival.blocks_per_sm /
                               std::max<std::int64_t>(lower->own.blocks_per_sm, 1);
      continue;
    }
    const auto behind = instructions_behind(*finding, profile);
    for (const auto at : behind) {
      if (done.emplace(at, finding->rule).second) {
        cure_instruction(*finding, cured_counts(at));
      }
    }
    if (finding->rule == Rule::aliasing) {
      for (const auto at : loads_held_back(behind, profile)) {
        scale_counts(cured_counts(at), 1 / loads_of_unrolled_loop, {&Counts::memory_cycles});
      }
    }
  }
  auto total = profile.total;
  for (const auto& [at, counts] : cured) {
    for (const auto& count : count_table) {
      total.*count.member += counts.*count.member - profile.instructions[at].counts.*count.member;
    }
  }
  return std::max(profile.estimate.cycles / estimate(total, machine).cycles, 1.0);
}

std::vector<Location> lines_of(const Finding& finding) {
  std::vector lines{finding.location};
  for (const auto& related : finding.related) {
    add_unique(lines, related.location);
  }
  return lines;
}

}  // namespace twinptx::cost
