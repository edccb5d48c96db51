// A swap of two structs is three whole copies, in a function that may be a library's.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

Edit swapped_by_members(const Site& site, const Node& call, Strings& taken) {
  const auto statement = site.statement_span(call);
  const auto arguments = parts_within(statement.find("("), ",");
  const auto& type = *call.children[1].type;
  if (arguments.size() != 2 || scalars_of(type).size() < 2) {
    return {};
  }
  const auto type_name = site.type_name(call.children[1]);
  const auto first = site.fresh_name(call, "first", taken);
  const auto second = site.fresh_name(call, "second", taken);
  return replace_statement(
      statement, {fmt::format("const {} {} = {};", type_name, first, arguments[0].text()),
                  fmt::format("const {} {} = {};", type_name, second, arguments[1].text()),
                  fmt::format("{} = {};", arguments[0].text(), copied_by_scalars(type, second)),
                  fmt::format("{} = {};", arguments[1].text(), copied_by_scalars(type, first))});
}

}  // namespace

Proposals member_swap(const Site& site) {
  Proposal proposal;
  Strings types;
  Strings taken;
  for (const auto* call : site.nodes(NodeKind::call)) {
    const auto& parts = call->children;
    if (call->name == "swap" && parts.size() == 3 && is_statement(*call) &&
        !has_effects(parts[1]) && !has_effects(parts[2]) &&
        (site.is_blamed(*call) || mentions(*call, site.suspects()))) {
      types.push_back(parts[1].type->name);
      proposal.parts.push_back({swapped_by_members(site, *call, taken)});
    }
  }
  proposal.title = fmt::format("swap each {} member by member", names_text(types));
  return {proposal};
}

}  // namespace twinptx::rewrites
