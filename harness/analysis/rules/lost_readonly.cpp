// lost-readonly: loads that another variant sends through the read-only cache take the plain path.
#include "analysis/instruction_kinds.h"
#include "analysis/pointer_findings.h"
#include "analysis/rules/checks.h"
#include "model/findings/loads_and_stores.h"

namespace twinptx::analysis {
namespace {

SitesByLine global_loads(const Build& build, bool readonly) {
  return find_sites(build, [&](const Site& site) {
    const auto access = ptx::memory_access(site.instruction());
    return access && access->space == Space::global && !access->is_store &&
           is_readonly_load(site.instruction()) == readonly;
  });
}

// ptxas marks some loads as constant by itself.
bool has_plain_load_in_sass(const Build& build, const Location& location) {
  const auto lines = sass_accesses_at(build, location);
  return !lines || std::ranges::any_of(*lines, [](const ListingLine* line) {
    return line->access->space == Space::global && !line->access->is_store && !line->readonly;
  });
}

}  // namespace

Findings check_lost_readonly(const Build& build, const Subject& subject) {
  SitesByLine lost;
  Strings rivals;
  for (const auto& rival : subject.builds) {
    if (&rival == &build || !rival.facts.traits || !rival.facts.traits->readonly_loads) {
      continue;
    }
    const auto readonly = global_loads(rival, true);
    const auto plain = global_loads(rival, false);
    for (const auto& [location, sites] : global_loads(build, false)) {
      if (readonly.contains(location) && !plain.contains(location) &&
          has_plain_load_in_sass(build, location)) {
        lost[location] = sites;
        add_unique(rivals, rival.variant);
      }
    }
  }
  auto found = findings_by_pointer(lost, *subject.sources);
  for (auto& finding : found) {
    finding.values = findings::LostReadonlyLoads{finding.variables, rivals.front()};
  }
  return found;
}

}  // namespace twinptx::analysis
