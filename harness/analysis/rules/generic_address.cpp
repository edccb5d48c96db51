// generic-address: the compiler lost track of a pointer's address space.
#include "analysis/pointer_findings.h"
#include "analysis/rules/checks.h"
#include "analysis/stack_pointers.h"
#include "model/findings/loads_and_stores.h"

namespace twinptx::analysis {
namespace {

// Only the kernel's own body counts. A function that is not inlined takes generic pointers by
// nature, and generic accesses of the stack belong to local-memory.
SitesByLine generic_accesses(const Build& build) {
  const auto& kernel = build.flows.front();
  const auto stack = find_stack_pointers(kernel);
  return find_sites(build, [&](const Site& site) {
    const auto access = ptx::memory_access(site.instruction());
    return access && access->space == Space::generic && site.flow == &kernel &&
           stack.find(site.address().terms.data()) == nullptr;
  });
}

// ptxas finds the space of some by itself. Ordered accesses are the inline assembly of libcu++,
// which is generic on purpose.
bool is_generic_in_sass(const Build& build, const Location& location) {
  const auto lines = sass_accesses_at(build, location);
  return !lines || std::ranges::any_of(*lines, [](const ListingLine* line) {
    return line->access->space == Space::generic && !line->is_strong;
  });
}

}  // namespace

Findings check_generic_address(const Build& build, const Subject& subject) {
  if (!build.ptx) {
    return {};
  }
  auto accesses = generic_accesses(build);
  std::erase_if(accesses, [&](const auto& line) { return !is_generic_in_sass(build, line.first); });
  auto found = findings_by_pointer(accesses, *subject.sources);
  for (auto& finding : found) {
    finding.values = findings::GenericAccesses{finding.variables};
  }
  return found;
}

}  // namespace twinptx::analysis
