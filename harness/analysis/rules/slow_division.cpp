// slow-division: a 64-bit integer division by a run-time value, which is a software routine.
#include "analysis/measure.h"
#include "analysis/rules/checks.h"

namespace twinptx::analysis {
namespace {

// The line of the first instruction that uses the result and has a line of its own in that file.
int line_of_first_use(const Site& site, const std::string& file) {
  for (const auto reader : site.flow->readers[site.instruction().operands[0].terms[0].index]) {
    if (const auto location = Site{site.flow, reader}.location();
        reader > site.index && location.file == file) {
      return location.line;
    }
  }
  return 0;
}

// nvcc 13.0 gives the two branches of its test for small operands no line, so the division lands on
// the statement before it. It is then sought in the source, between there and its first use.
Location division_location(const Site& site, const SourceFiles& sources) {
  constexpr int farthest_lines = 50;
  auto location = site.location();
  const int last = std::min(line_of_first_use(site, location.file), location.line + farthest_lines);
  for (auto candidate = location; candidate.line <= std::max(last, location.line);
       ++candidate.line) {
    if (names_at(sources, candidate).divides) {
      return candidate;
    }
  }
  return location;
}

// To unroll a grid-stride loop, nvcc divides once to get its trip count.
bool counts_iterations(const Location& location, const SourceFiles& sources) {
  const auto names = names_at(sources, location);
  return !names.divides && (is_in("for", names.all) || is_in("while", names.all));
}

SitesByLine wide_divisions(const Build& build, const SourceFiles& sources) {
  SitesByLine lines;
  for (const auto& [location, sites] :
       find_sites(build, [](const Site& site) { return is_wide_division(site.instruction()); })) {
    for (const auto& site : sites) {
      lines[division_location(site, sources)].push_back(site);
    }
  }
  return lines;
}

}  // namespace

// Index arithmetic divides on line after line, so a kernel gets one finding, at its deepest loop.
Findings check_slow_division(const Build& build, const Subject& subject) {
  auto lines = wide_divisions(build, *subject.sources);
  std::erase_if(lines,
                [&](const auto& line) { return counts_iterations(line.first, *subject.sources); });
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
