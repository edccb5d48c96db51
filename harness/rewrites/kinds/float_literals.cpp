// One double, be it a literal or the result of an overload, makes a whole expression one of
// doubles.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

bool has_float_twin(std::string_view function) {
  constexpr std::string_view names =
      " acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 "
      "fabs "
      "floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 pow rint round rsqrt sin sinh "
      "sqrt tan tanh tgamma trunc ";
  return contains(names, fmt::format(" {} ", function));
}

// Code that keeps a value in a double means it.
bool means_doubles(const Node& node) {
  const auto* statement = &node;
  while (statement->parent != nullptr && statement->parent->kind != NodeKind::compound &&
         !is_statement(*statement)) {
    statement = statement->parent;
  }
  return std::ranges::any_of(nodes_within(*statement), [](const Node* each) {
    using enum NodeKind;
    return each->type->name == "double" &&
           is_in(each->kind, std::array{name, variable, member, subscript, dereference, cast});
  });
}

// One of a system header, such as M_PI, is converted where it is used.
Edits as_float(const Site& site, const Node& literal) {
  const auto* const word = site.word(literal.first);
  if (word->kind == source::TokenKind::number) {
    return {insert_after(word, "f")};
  }
  Edits edits;
  const auto* statement = &literal;
  while (!is_statement(*statement) && statement->parent != nullptr) {
    statement = statement->parent;
  }
  const auto span = site.statement_span(*statement);
  for (const auto* each = span.first; span.is_whole() && each <= span.last; ++each) {
    if (each->text.starts_with("M_")) {
      edits.insert(replace({each, each}, fmt::format("static_cast<float>({})", each->text)));
    }
  }
  return edits;
}

}  // namespace

Proposals float_literals(const Site& site) {
  Edits edits;
  for (const auto* literal : site.nodes(NodeKind::literal)) {
    if (literal->type->name == "double" && site.is_blamed(*literal) && !means_doubles(*literal)) {
      edits.merge(as_float(site, *literal));
    }
  }
  for (const auto* call : site.nodes(NodeKind::call)) {
    const auto* const name = call->children.empty() ? no_word() : site.word(call->children[0].at);
    if (call->type->name == "double" && has_float_twin(name->text) && site.is_blamed(*call) &&
        !means_doubles(*call)) {
      edits.insert(
          replace({site.word(call->children[0].first), name}, fmt::format("{}f", name->text)));
    }
  }
  return {{"compute in floats", {edits}}};
}

}  // namespace twinptx::rewrites
