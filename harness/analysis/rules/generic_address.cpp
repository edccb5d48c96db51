// generic-address: the compiler lost track of a pointer's address space.
#include "analysis/pointer_findings.h"
#include "analysis/rules/checks.h"
#include "analysis/stack_pointers.h"

namespace twinptx::analysis {

// Only the kernel's own body counts. A function that is not inlined takes generic pointers by
// nature, and generic accesses of the stack belong to local-memory.
Findings check_generic_address(const Build& build, const Subject& subject) {
  if (!build.ptx) {
    return {};
  }
  const auto stack = find_stack_pointers(build.flows.front());
  auto accesses = find_sites(build, [&](const Site& site) {
    const auto access = ptx::memory_access(site.instruction());
    return access && access->space == Space::generic && site.flow == build.flows.data() &&
           stack.find(ptx::address_operand(site.instruction())->terms.data()) == nullptr;
  });
  std::erase_if(accesses, [&](const auto& entry) {
    // Ordered accesses are the inline assembly of libcu++, which is generic on purpose.
    const auto is_plain_generic = [](const ListingLine* line) {
      return line->access->space == Space::generic && !contains(line->opcode, ".STRONG");
    };
    const auto lines = sass_accesses_at(build, entry.first);
    return lines && std::ranges::none_of(*lines, is_plain_generic);
  });
  auto findings = findings_by_pointer(accesses, *subject.sources);
  for (auto& finding : findings) {
    finding.message =
        fmt::format("accesses{} are generic: the compiler cannot tell global from shared memory",
                    through_pointer(finding));
    finding.hint =
        "derive the pointer from a kernel parameter or a __shared__ array by pointer arithmetic, "
        "not through an integer or a table of pointers";
  }
  return findings;
}

}  // namespace twinptx::analysis
