// A kernel's parameter has no address of its own, unless it is __grid_constant__.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {

Proposals grid_constant(const Site& site) {
  Proposal proposal;
  Strings names;
  for (const auto& function : site.functions()) {
    for (const auto* parameter :
         function.is_kernel ? parameters_of(function.definition) : Nodes{}) {
      const Span head{site.word(parameter->first), site.word(parameter->at)};
      const bool is_marked = !head.find("__grid_constant__")->is_end() ||
                             (head.first - 1)->text == "__grid_constant__";
      if (parameter->type->kind != TypeKind::record || is_marked ||
          is_assigned_within(function.definition, {parameter->declaration})) {
        continue;
      }
      names.push_back(parameter->name);
      auto& edits = proposal.parts.emplace_back();
      for (const auto* declared : site.declarations_of(*parameter)) {
        const auto* const first = site.word(declared->first);
        const bool is_const = declared->type->is_const;
        edits.insert(
            insert_before(first, is_const ? "__grid_constant__ " : "const __grid_constant__ "));
      }
    }
  }
  proposal.title = fmt::format("mark {} as __grid_constant__", names_text(names));
  return {proposal};
}

}  // namespace twinptx::rewrites
