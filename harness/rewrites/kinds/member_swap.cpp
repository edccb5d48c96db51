// A swap of two structs is three whole copies, in a function that may be a library's.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {

Proposals member_swap(const Site& site) {
  Proposal proposal;
  Strings types;
  for (const auto* call : site.nodes(NodeKind::call)) {
    const auto& parts = call->children;
    if (call->name != "swap" || parts.size() != 3 || !is_statement(*call) ||
        has_effects(parts[1]) || has_effects(parts[2]) ||
        (!site.is_blamed(*call) && !mentions(*call, site.suspects()))) {
      continue;
    }
    const auto statement = site.statement_span(*call);
    const auto* const open = statement.find("(");
    const auto arguments = parts_within(open, ",");
    Strings swaps;
    for (const auto& path : arguments.size() == 2 ? scalars_of(*parts[1].type) : Strings{}) {
      swaps.push_back(fmt::format("{0}({1}{3}, {2}{3});", Span{statement.first, open - 1}.text(),
                                  as_operand(arguments[0]), as_operand(arguments[1]), path));
    }
    types.push_back(parts[1].type->name);
    proposal.parts.push_back({replace_statement(statement, swaps)});
  }
  proposal.title = fmt::format("swap each {} member by member", names_text(types));
  return {proposal};
}

}  // namespace twinptx::rewrites
