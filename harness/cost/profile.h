// One kernel's counts under one variant, by instruction, and what each source line adds to its
// time.
#pragma once

#include <map>

#include "cost/estimate.h"

namespace twinptx::cost {

using Instructions = std::vector<InstructionCounts>;

struct Profile {
  std::string variant;
  bool is_base = false;
  Machine machine;
  Instructions instructions;  // summed over its launches
  Counts total;
  Estimate estimate;
};

Profile make_profile(std::string variant, const Machine& machine, Instructions instructions);

// For launches in blocks of several sizes: the one number of resident warps that gives their sum of
// latencies. `resident_warps` has an entry for each.
std::int64_t mean_resident_warps(const std::vector<LaunchCounts>& launches,
                                 const std::vector<std::int64_t>& resident_warps);

// The lines on which something ran, with the sum of their counts.
std::map<Location, Counts> counts_by_line(const Profile& profile);

// The dearest first, and with no text. Their times are in units of `unit_cycles`.
std::vector<LineCost> line_costs(const Profile& profile, double unit_cycles);

// "LDG" of "LDG.E.128".
std::string_view base_opcode(const InstructionCounts& instruction);

}  // namespace twinptx::cost
