// __restrict__ promises that a kernel's buffers do not overlap, which only its callers can keep.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {

Proposals restrict_pointers(const Site& site) {
  Proposal proposal;
  for (const auto& function : site.functions()) {
    for (const auto* parameter :
         function.is_kernel ? parameters_of(function.definition) : Nodes{}) {
      const auto& type = *parameter->type;
      if (type.kind == TypeKind::pointer && !type.is_restrict && !type.element->is_volatile &&
          !parameter->name.empty()) {
        const auto* const name = site.word(parameter->at);
        const bool has_blank = (name - 1)->end < name->begin;
        proposal.parts.push_back(
            {insert_before(name, has_blank ? "__restrict__ " : " __restrict__ ")});
      }
    }
  }
  proposal.title = "promise with __restrict__ that the pointers do not overlap";
  return {proposal};
}

}  // namespace twinptx::rewrites
