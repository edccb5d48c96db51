// slow-division: a 64-bit integer division by a run-time value, which is a software routine.
#include "analysis/measure.h"
#include "analysis/rules/checks.h"

namespace twinptx::analysis {

// Index arithmetic divides on line after line, so a kernel gets one finding, at its deepest loop.
Findings check_slow_division(const Build& build, const Subject& subject) {
  const auto lines =
      find_sites(build, [](const Site& site) { return is_wide_division(site.instruction()); });
  if (lines.empty()) {
    return {};
  }
  Finding finding{.location = lines.begin()->first, .inferred = true};
  for (const auto& [location, sites] : lines) {
    if (const int depth = finding_at(location, sites).loop_depth; depth > finding.loop_depth) {
      finding.location = location;
      finding.loop_depth = depth;
    }
    for (const auto& name : names_at(*subject.sources, location).assigned) {
      add_unique(finding.variables, name);
    }
    finding.related.push_back({location, "divides"});
  }
  finding.bytes = std::ssize(lines);
  finding.message = fmt::format("64-bit integer division by a run-time value on {}",
                                count_of(std::ssize(lines), "line"));
  finding.hint =
      "divide 32-bit values where the sizes fit, make the divisor a constant, or pass a "
      "precomputed multiplier";
  return {finding};
}

}  // namespace twinptx::analysis
