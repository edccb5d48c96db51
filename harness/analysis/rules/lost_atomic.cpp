// lost-atomic: an atomic that another variant has is gone.
#include "analysis/rules/checks.h"

namespace twinptx::analysis {
namespace {

bool is_atomic(const Site& site) {
  return site.instruction().is_any({ptx::Opcode::atom, ptx::Opcode::red});
}

bool is_vector_atomic(const Site& site) {
  return is_atomic(site) && site.instruction().vector_width > 1;
}

// Compilers give inlined code different lines, so a line counts only if the whole kernel has lost
// that kind of atomic.
bool lacks_kind_of(const Site& site, const Build& build) {
  return find_sites(build, is_vector_atomic(site) ? is_vector_atomic : is_atomic).empty();
}

}  // namespace

Findings check_lost_atomic(const Build& build, const Subject& subject) {
  if (!build.ptx) {
    return {};
  }
  const auto own = find_sites(build, is_atomic);
  SitesByLine lost;
  for (const auto& rival : subject.builds) {
    for (const auto& [location, sites] : find_sites(rival, is_atomic)) {
      if (!own.contains(location) && lacks_kind_of(sites.front(), build)) {
        lost.try_emplace(location, sites);
      }
    }
  }
  Findings findings;
  for (const auto& [location, sites] : lost) {
    findings.push_back(finding_at(location, sites));
  }
  return findings;
}

}  // namespace twinptx::analysis
