#include "cost/profile.h"

#include <cassert>
#include <cmath>

#include "support/text.h"

namespace twinptx::cost {

Profile make_profile(std::string variant, const Machine& machine, Instructions instructions) {
  const auto total = total_of(instructions);
  return {.variant = std::move(variant),
          .machine = machine,
          .instructions = std::move(instructions),
          .total = total,
          .estimate = estimate(total, machine)};
}

std::int64_t mean_resident_warps(const std::vector<LaunchCounts>& launches,
                                 const std::vector<std::int64_t>& resident_warps) {
  assert(!launches.empty() && launches.size() == resident_warps.size());
  double cycles = 0;
  double overlapped = 0;
  for (std::size_t at = 0; at < launches.size(); ++at) {
    const auto total = total_of(launches[at].instructions);
    const auto own =
        static_cast<double>(1 + total.running_cycles + total.memory_cycles + total.idle_cycles);
    cycles += own;
    overlapped += own / static_cast<double>(resident_warps[at]);
  }
  return std::llround(cycles / overlapped);
}

std::map<Location, Counts> counts_by_line(const Profile& profile) {
  std::map<Location, Counts> lines;
  for (const auto& [opcode, location, counts] : profile.instructions) {
    if (counts.warp_instructions > 0) {
      lines[location.line > 0 ? location : Location{}] += counts;
    }
  }
  return lines;
}

std::vector<LineCost> line_costs(const Profile& profile, double unit_cycles) {
  std::vector<LineCost> lines;
  for (const auto& [location, counts] : counts_by_line(profile)) {
    const auto cycles = share_of(counts, profile.estimate, profile.machine).cycles;
    lines.push_back(
        {.location = location, .counts = counts, .relative_time = cycles / unit_cycles});
  }
  std::ranges::stable_sort(lines, std::greater(), &LineCost::relative_time);
  return lines;
}

std::string_view base_opcode(const InstructionCounts& instruction) {
  return before(instruction.opcode, ".");
}

}  // namespace twinptx::cost
