// Questions about a syntax tree that several rewrites ask.
#pragma once

#include <functional>
#include <set>

#include "source/code_tree.h"

namespace twinptx::rewrites {

using source::CodeType;
using source::DeclarationId;
using source::Function;
using source::Node;
using source::NodeKind;
using source::Storage;
using source::TypeKind;

using Declarations = std::set<DeclarationId>;
using Nodes = std::vector<const Node*>;

// The node itself comes first, and the others in the order of the source.
Nodes nodes_within(const Node& node);
Nodes nodes_within(const Node& node, NodeKind kind);
bool is_within(const Node& node, const Node& ancestor);
bool is_loop(const Node& node);

bool mentions(const Node& node, const Declarations& declarations);
Declarations variables_in(const Node& node);
// `a` of `a.b[i].c`, `*a` and `&a[i]`. Null if it is no variable.
const Node* root_of(const Node& expression);
// `a.b[i].c` of its `a`, as far as that goes through no pointer.
const Node& whole_access(const Node& node);
// Whether the expression is reached through a pointer or a reference, or is no thread's own.
bool is_in_memory(const Node& expression);

bool is_assigned(const Node& use);
bool is_assigned_within(const Node& scope, const Declarations& variables);
// Whether evaluating it may change anything.
bool has_effects(const Node& node);
// Whether something between the two may keep `node` from running, other than a constant loop.
bool is_conditional(const Node& node, const Node& scope);
// Whether it is a whole statement.
bool is_statement(const Node& expression);

// The parameter that each argument of a call is for.
std::vector<std::pair<const Node*, const Node*>> bound_arguments(const Node& call,
                                                                 const Function& callee);
Nodes parameters_of(const Node& function);

// for (...; counter < bound; ...) body
struct CountedLoop {
  DeclarationId counter = nullptr;
  const Node* condition = nullptr;
  const Node* bound = nullptr;
  const Node* body = nullptr;
  std::optional<std::int64_t> start;
  bool steps_by_one = false;
};
std::optional<CountedLoop> as_counted_loop(const Node& loop);
// Whether it is known once the constant loops around it are unrolled.
bool is_known_when_unrolled(const Node& expression);
bool has_constant_turns(const Node& loop);

bool is_scalar(const CodeType& type);
// What a reference leads to, or the type itself.
const CodeType& value_type(const Node& node);
// ".x", ".y", ".lane[0]". Empty unless it is a struct of a few scalars that braces can fill.
Strings scalars_of(const CodeType& type);
// make_float4(a, b, c, d) or {a, {b, c}}, from what `value_of` makes of each of those.
std::string built_from_scalars(const CodeType& type,
                               const std::function<std::string(const std::string&)>& value_of);
// Likewise from the scalars of `operand`.
std::string copied_by_scalars(const CodeType& type, const std::string& operand);

}  // namespace twinptx::rewrites
