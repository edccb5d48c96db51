// A loop with a run-time bound that reads `a[k]` on each turn ends within the array's length. So it
// can be unrolled to that length, with each turn under a guard. A `break` would not do: clang 22
// makes a run-time bound of it again.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

constexpr std::int64_t longest_array = 128;

// The array that the counter subscripts on every turn, or null.
const Node* array_of(const Site& site, const CountedLoop& loop) {
  const auto jumps = nodes_within(*loop.body, NodeKind::jump);
  for (const auto* subscript : nodes_within(*loop.body, NodeKind::subscript)) {
    const auto& array = subscript->children[0];
    const auto may_skip_it = [&](const Node* jump) {
      return jump->first_line <= subscript->first_line;
    };
    if (site.is_suspect(root_of(array)) && subscript->children[1].kind == NodeKind::name &&
        subscript->children[1].declaration == loop.counter && array.type->length > 0 &&
        array.type->length <= longest_array && !is_conditional(*subscript, *loop.body->parent) &&
        std::ranges::none_of(jumps, may_skip_it)) {
      return &array;
    }
  }
  return nullptr;
}

// As its declaration has it, so that it follows a change.
std::string length_text(const Site& site, const Node& array, const Node& loop) {
  const auto* const variable = array.kind == NodeKind::name ? site.declaration_of(array) : nullptr;
  if (variable != nullptr && &site.function_of(*variable) == &site.function_of(loop)) {
    const auto* const open = site.word(variable->at) + 1;
    if (const Span length{open + 1, closing(open) - 1}; open->text == "[" && length.is_whole()) {
      return length.text();
    }
  }
  return std::to_string(array.type->length);
}

Edits guarded(const Site& site, const Node& node, const CountedLoop& loop, const Node& array) {
  const auto* const word = site.word(node.first);
  const auto head = parts_within(word + 1, ";");
  if (word->text != "for" || head.size() != 3 ||
      (head[1].first + 1)->text != loop.condition->name) {
    return {};
  }
  const auto counter = head[1].first->text;
  const auto guard =
      fmt::format("if ({} {} {}) continue;", counter, loop.condition->name == "<" ? ">=" : ">",
                  Span{head[1].first + 2, head[1].last}.text());
  const auto* const body = closing(word + 1) + 1;
  const Span statement{body, statement_end(body)};
  return {unroll_pragma(word),
          replace(head[1], fmt::format("{} < {}", counter, length_text(site, array, node))),
          body->text == "{" ? insert_after(body, statement_break(body + 1) + guard)
                            : replace_statement(statement, {guard, statement.text()})};
}

}  // namespace

Proposals guarded_unroll(const Site& site) {
  Proposal proposal;
  Strings arrays;
  for (const auto* node : site.nodes(NodeKind::for_loop)) {
    const auto loop = as_counted_loop(*node);
    if (!loop || !loop->start || !loop->steps_by_one || has_constant_turns(*node) ||
        !is_one_of(loop->condition->name, {"<", "<="}) || has_effects(*loop->bound) ||
        is_assigned_within(*loop->body, variables_in(*loop->condition)) ||
        node->children[0].kind != NodeKind::declarations) {
      continue;
    }
    if (const auto* const array = array_of(site, *loop)) {
      arrays.push_back(root_of(*array)->name);
      proposal.parts.push_back(guarded(site, *node, *loop, *array));
    }
  }
  proposal.title = fmt::format("unroll to the length of {}, with a guard", names_text(arrays));
  return {proposal};
}

}  // namespace twinptx::rewrites
