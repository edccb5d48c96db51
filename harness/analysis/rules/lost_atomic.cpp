// lost-atomic: an atomic that another variant has is gone.
#include <algorithm>

#include "analysis/rules/checks.h"

namespace twinptx::analysis {
namespace {

bool is_atomic(const Site& site) {
  return site.instruction().is_any({ptx::Opcode::atom, ptx::Opcode::red});
}

bool is_vector_atomic(const Site& site) {
  return is_atomic(site) && site.instruction().vector_width > 1;
}

bool has_vector_atomic(const SitesByLine& atomics) {
  return std::ranges::any_of(
      atomics, [](const auto& line) { return std::ranges::any_of(line.second, is_vector_atomic); });
}

}  // namespace

Findings check_lost_atomic(const Build& build, const Subject& subject) {
  if (!build.ptx) {
    return {};
  }
  const auto own = find_sites(build, is_atomic);
  const bool lacks_vectors = !has_vector_atomic(own);
  SitesByLine lost;
  for (const auto& rival : subject.builds) {
    for (const auto& [location, sites] : find_sites(rival, is_atomic)) {
      // Compilers give inlined code different lines, so a line counts only if the whole kernel has
      // lost that kind of atomic.
      const bool lacks_kind = is_vector_atomic(sites.front()) ? lacks_vectors : own.empty();
      if (lacks_kind && !own.contains(location)) {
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
