// slow-division: a 64-bit integer division by a run-time value, which is a software routine.
#include "analysis/instruction_kinds.h"
#include "analysis/rules/checks.h"

namespace twinptx::analysis {
namespace {

// The line of the first instruction that uses the result and has a line of its own in that file.
int line_of_first_use(const Site& site, const std::string& file) {
  for (const auto reader : site.flow->readers_of_result(site.instruction())) {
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
  const int first_use = line_of_first_use(site, location.file);
  const int last = std::clamp(first_use, location.line, location.line + farthest_lines);
  for (auto candidate = location; candidate.line <= last; ++candidate.line) {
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
  const auto divides = [](const Site& site) { return is_wide_division(site.instruction()); };
  SitesByLine lines;
  for (const auto& [location, sites] : find_sites(build, divides)) {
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
    if (const int depth = deepest_loop(sites); depth > finding.loop_depth) {
      finding.location = location;
      finding.loop_depth = depth;
    }
    for (const auto& name : names_at(*subject.sources, location).assigned) {
      add_unique(finding.variables, name);
    }
    finding.related.push_back({location, "divides"});
  }
  finding.bytes = std::ssize(lines);
  return {finding};
}

}  // namespace twinptx::analysis
