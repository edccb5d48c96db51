// A 64-bit division is a routine of some hundred instructions. With 32 bits it is right only for
// values that fit.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// The sign of an operation is the one behind those of its left operand.
const Word* sign_of(const Site& site, const Node& operation) {
  const auto& left = operation.children[0];
  const auto* const first = site.word(operation.first);
  const bool is_chain = left.kind == NodeKind::operation && left.children.size() == 2 &&
                        site.word(left.first) == first;
  const auto* const last = is_chain ? sign_of(site, left) + 1 : first;
  return last->is_end() ? last : operand_end(last) + 1;
}

Edit narrowed(const Span& operand, std::string_view type) {
  const bool has_parentheses = closing(operand.first) == operand.last;
  return replace(operand,
                 fmt::format("static_cast<{}>{}", type,
                             has_parentheses ? operand.text() : "(" + operand.text() + ")"));
}

Edit checked(const Span& operand, std::string_view type) {
  return replace(
      operand,
      fmt::format("([](auto x) {{ if (x != static_cast<{}>(x)) __trap(); return x; }}({}))", type,
                  operand.text()));
}

}  // namespace

Proposals narrow_indices(const Site& site) {
  constexpr std::int64_t wide_bytes = 8;
  Edits edits;
  Edits preconditions;
  for (const auto* division : site.nodes(NodeKind::operation)) {
    if (!is_one_of(division->name, {"/", "%"}) || division->type->kind != TypeKind::integer ||
        division->type->bytes != wide_bytes || division->children[1].value ||
        !site.is_blamed(*division)) {
      continue;
    }
    const auto* const sign = sign_of(site, *division);
    const auto* const type = division->type->name.starts_with("unsigned") ? "unsigned" : "int";
    const Span operands[] = {{site.word(division->first), sign - 1},
                             {sign + 1, operand_end(sign + 1)}};
    for (std::size_t at = 0; at < 2 && sign->text == division->name; ++at) {
      const auto& operand = division->children[at];
      const bool narrows_itself = is_one_of(operand.name, {"/", "%"}) &&
                                  operand.kind == NodeKind::operation && !operand.children[1].value;
      if (operand.type->bytes == wide_bytes && !narrows_itself) {
        edits.insert(narrowed(operands[at], type));
        preconditions.insert(checked(operands[at], type));
      }
    }
  }
  return {{"divide in 32 bits", {edits}, preconditions}};
}

}  // namespace twinptx::rewrites
