#include "analysis/pointer_findings.h"

namespace twinptx::analysis {
namespace {

// Of several pointers on a line, a local is likelier to be at fault than a kernel parameter.
std::pair<Location, Strings> blame_pointer(const Location& location, bool is_store,
                                           const SourceFiles& sources) {
  const auto names = names_at(sources, location);
  const auto& pointers = is_store ? names.stored : names.loaded;
  for (const auto& name : pointers) {
    if (const auto line =
            source::local_declaration(sources.at(location.file), name, location.line)) {
      return {{location.file, *line}, {name}};
    }
  }
  return {location, pointers};
}

}  // namespace

std::vector<Finding> findings_by_pointer(const SitesByLine& accesses, const SourceFiles& sources) {
  std::map<Location, Finding> by_origin;
  for (const auto& [location, sites] : accesses) {
    const auto access = sites.front().access();
    const auto [origin, names] = blame_pointer(location, access.is_store, sources);
    auto& finding = by_origin[origin];
    finding.location = origin;
    finding.inferred = true;
    finding.loop_depth = std::max(finding.loop_depth, deepest_loop(sites));
    finding.bytes += access.bits / 8;
    for (const auto& name : names) {
      add_unique(finding.variables, name);
    }
    if (origin != location) {
      finding.related.push_back({location, access.is_store ? "written" : "read"});
    }
  }
  std::vector<Finding> findings;
  findings.reserve(by_origin.size());
  for (auto& [origin, finding] : by_origin) {
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace twinptx::analysis
