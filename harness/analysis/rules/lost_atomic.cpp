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

// Those that a compiler could have made of `vector`: one for each member, or a loop that swaps.
std::ptrdiff_t count_stand_ins(const std::vector<Site>& atomics, const Site& vector) {
  return std::ranges::count_if(atomics, [&](const Site& site) {
    const auto& instruction = site.instruction();
    return !is_vector_atomic(site) && (instruction.has(ptx::Modifier::cas) ||
                                       instruction.last_type() == vector.instruction().last_type());
  });
}

// Both are the atomics of one line.
bool has_lost_vector(const std::vector<Site>& own, const std::vector<Site>& rivals) {
  return std::ranges::any_of(rivals, [&](const Site& site) {
    return is_vector_atomic(site) && count_stand_ins(own, site) <= count_stand_ins(rivals, site);
  });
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
      const auto kept = own.contains(location) ? own.at(location) : std::vector<Site>{};
      if (own.empty() || (lacks_vectors && has_lost_vector(kept, sites))) {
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
