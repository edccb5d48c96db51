// A local table is built anew by every thread. One that never changes can be read where it lies.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

bool is_constant(const Node& node) {
  const auto is_fixed = [](const Node* name) {
    return name->value || name->storage == Storage::none;
  };
  return std::ranges::all_of(nodes_within(node, NodeKind::name), is_fixed) && !has_effects(node);
}

// Whether nothing can write it while the kernel runs.
bool stays_the_same(const Site& site, const Node& source) {
  const auto* const root = root_of(source);
  if (root == nullptr || has_effects(source) ||
      is_assigned_within(site.function_of(source).definition, variables_in(source))) {
    return false;
  }
  const auto& type = *root->type;
  if (type.kind == TypeKind::pointer) {
    return type.is_restrict && type.element->is_const;
  }
  const bool is_const = type.is_const || (type.element != nullptr && type.element->is_const);
  return root->storage == Storage::constant || (root->storage == Storage::global && is_const) ||
         (root->storage == Storage::parameter && (!root->is_reference || is_const));
}

bool is_declared_const(const Span& head) {
  return !head.find("const")->is_end() || !head.find("constexpr")->is_end();
}

// `table` of `copy[k] = table[k]`, or `table + start` of `copy[k] = table[start + k]`.
std::string source_of_loop(const Site& site, const Node& loop, const Node& copy) {
  const auto counted = as_counted_loop(loop);
  const auto assignments = counted ? nodes_within(*counted->body, NodeKind::assignment) : Nodes{};
  if (!counted || counted->start != 0 || !counted->steps_by_one || assignments.size() != 1 ||
      assignments[0]->name != "=" ||
      (counted->body != assignments[0] && counted->body->children.size() != 1) ||
      is_conditional(*assignments[0], loop)) {
    return "";
  }
  const auto& to = assignments[0]->children[0];
  const auto& from = assignments[0]->children[1];
  const auto is_counter = [&](const Node& node) {
    return node.kind == NodeKind::name && node.declaration == counted->counter;
  };
  if (to.kind != NodeKind::subscript || to.children[0].declaration != copy.declaration ||
      !is_counter(to.children[1]) || from.kind != NodeKind::subscript ||
      from.type->name != to.type->name || mentions(from.children[0], {counted->counter}) ||
      !stays_the_same(site, from.children[0])) {
    return "";
  }
  const auto table = site.operand_span(from.children[0]);
  const auto& index = from.children[1];
  if (is_counter(index)) {
    return table.text();
  }
  const auto* const close = closing(table.last + 1);
  if (index.name != "+" || !is_counter(index.children.back()) || (close - 2)->text != "+" ||
      mentions(index.children[0], {counted->counter}) ||
      is_assigned_within(site.function_of(loop).definition, variables_in(index.children[0]))) {
    return "";
  }
  return fmt::format("&{}[{}]", table.text(), Span{table.last + 2, close - 3}.text());
}

std::string source_of_memcpy(const Site& site, const Node& call, const Node& copy) {
  const auto& parts = call.children;
  if (call.kind != NodeKind::call || call.name != "memcpy" || parts.size() != 4 ||
      parts[1].declaration != copy.declaration || !stays_the_same(site, parts[2])) {
    return "";
  }
  const auto arguments = parts_within(site.statement_span(call).find("("), ",");
  return arguments.size() == 3 ? arguments[1].text() : "";
}

// The statement that fills the array becomes the declaration of a pointer.
Edits as_pointer(const Site& site, const Node& copy) {
  const auto& statements = copy.parent->parent->children;
  const auto fill = std::ranges::find_if(statements, [&](const Node& statement) {
    return &statement > copy.parent && mentions(statement, {copy.declaration});
  });
  if (fill == statements.end()) {
    return {};
  }
  const auto source = source_of_loop(site, *fill, copy) + source_of_memcpy(site, *fill, copy);
  const auto writes = [&](const Node& later) {
    return is_assigned_within(later, {copy.declaration});
  };
  if (source.empty() || std::any_of(fill + 1, statements.end(), writes)) {
    return {};
  }
  const auto declaration = site.statement_span(*copy.parent);
  const auto type = Span{declaration.first, site.word(copy.at) - 1}.text();
  const auto pointer = fmt::format("const {}* {} = {};", type, copy.name, source);
  if (&*fill == copy.parent + 1) {
    return {replace(declaration, pointer), remove(site.statement_span(*fill))};
  }
  return {remove(declaration), remove(site.statement_span(*fill)),
          insert_after(site.statement_span(*(fill - 1)).last,
                       statement_break(declaration.first) + pointer)};
}

// clang puts a const table into constant memory, which is slow if lanes differ in their index.
Edits in_global_memory(const Span& head) {
  if (!is_one_of(head.first->text, {"const", "constexpr"})) {
    return {};
  }
  return {replace({head.first, head.first}, "static __device__")};
}

Edits read_in_place(const Site& site, const Node& table, bool stays_const) {
  if (table.children.empty()) {
    return table.type->kind == TypeKind::array ? as_pointer(site, table) : Edits{};
  }
  if (is_assigned_within(site.function_of(table).definition, {table.declaration})) {
    return {};
  }
  const auto& value = table.children.back();
  const Span head{site.word(table.parent->first), site.word(table.at) - 1};
  const std::string constness = is_declared_const(head) ? "" : "const ";
  if (value.kind == NodeKind::braces && is_constant(value)) {
    return stays_const ? Edits{insert_before(head.first, "static " + constness)}
                       : in_global_memory(head);
  }
  if (table.type->kind == TypeKind::record && stays_the_same(site, value)) {
    return {insert_before(head.first, constness), insert_after(head.last, "&")};
  }
  return {};
}

Proposal read_all_in_place(const Site& site, bool stays_const) {
  Proposal proposal;
  Strings names;
  for (const auto* variable : site.nodes(NodeKind::variable)) {
    const auto& statement = *variable->parent;
    if (site.is_suspect(variable) && variable->storage == Storage::automatic &&
        statement.kind == NodeKind::declarations && statement.children.size() == 1 &&
        !proposal.parts.emplace_back(read_in_place(site, *variable, stays_const)).empty()) {
      names.push_back(variable->name);
    }
  }
  proposal.title = fmt::format("read {} in place{}", names_text(names),
                               stays_const ? "" : ", from global memory");
  return proposal;
}

}  // namespace

Proposals table_in_place(const Site& site) {
  return {read_all_in_place(site, true), read_all_in_place(site, false)};
}

}  // namespace twinptx::rewrites
