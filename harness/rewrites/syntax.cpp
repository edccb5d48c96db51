#include "rewrites/syntax.h"

namespace twinptx::rewrites {
namespace {

constexpr std::int64_t most_scalars = 16;
constexpr std::int64_t most_unrolled_turns = 1024;

void collect(const Node& node, Nodes& nodes) {
  nodes.push_back(&node);
  for (const auto& child : node.children) {
    collect(child, nodes);
  }
}

bool is_first_child(const Node& node) {
  return node.parent != nullptr && &node == node.parent->children.data();
}

// A function of the libraries that takes and gives only values, such as fmaxf or make_float4.
bool only_computes(const Node& call) {
  const auto is_value = [](const Node& argument) {
    return argument.type->kind != TypeKind::pointer && argument.type->kind != TypeKind::array;
  };
  const auto is_marked = [&](std::string_view part) { return contains(call.name, part); };
  constexpr std::string_view marks[] = {"sync", "clock", "rand", "operator"};
  return call.type->kind != TypeKind::none && std::ranges::none_of(marks, is_marked) &&
         std::ranges::all_of(call.children, is_value);
}

bool is_cuda_vector(const CodeType& type) {
  constexpr std::string_view elements[] = {"char",  "uchar",    "short",     "ushort",
                                           "int",   "uint",     "long",      "ulong",
                                           "float", "longlong", "ulonglong", "double"};
  const std::string_view name = type.name;
  return !name.empty() && contains("1234", name.substr(name.size() - 1)) &&
         std::ranges::count(elements, name.substr(0, name.size() - 1)) > 0;
}

// Empty for a type that is taken as one value.
std::vector<std::pair<std::string, const CodeType*>> parts_of(const CodeType& type) {
  std::vector<std::pair<std::string, const CodeType*>> parts;
  parts.reserve(type.members.size());
  for (const auto& member : type.members) {
    parts.emplace_back("." + member.name, member.type);
  }
  for (std::int64_t at = 0; at < std::min(type.length, most_scalars + 1); ++at) {
    parts.emplace_back(fmt::format("[{}]", at), type.element);
  }
  return parts;
}

std::string built_at(const CodeType& type, const std::string& path,
                     const std::function<std::string(const std::string&)>& value_of) {
  Strings values;
  for (const auto& [step, part] : parts_of(type)) {
    values.push_back(built_at(*part, path + step, value_of));
  }
  if (values.empty()) {
    return value_of(path);
  }
  return is_cuda_vector(type) ? fmt::format("make_{}({})", type.name, join(values, ", "))
                              : "{" + join(values, ", ") + "}";
}

}  // namespace

Nodes nodes_within(const Node& node) {
  Nodes nodes;
  collect(node, nodes);
  return nodes;
}

Nodes nodes_within(const Node& node, NodeKind kind) {
  auto nodes = nodes_within(node);
  std::erase_if(nodes, [&](const Node* each) { return each->kind != kind; });
  return nodes;
}

bool is_within(const Node& node, const Node& ancestor) {
  return &node == &ancestor || (node.parent != nullptr && is_within(*node.parent, ancestor));
}

bool is_loop(const Node& node) {
  return node.kind == NodeKind::for_loop || node.kind == NodeKind::range_loop ||
         node.kind == NodeKind::other_loop;
}

bool mentions(const Node& node, const Declarations& declarations) {
  const auto is_there = [&](const Node& child) { return mentions(child, declarations); };
  return (node.storage != Storage::none && declarations.contains(node.declaration)) ||
         std::ranges::any_of(node.children, is_there);
}

Declarations variables_in(const Node& node) {
  Declarations variables;
  for (const auto* name : nodes_within(node, NodeKind::name)) {
    if (name->storage != Storage::none) {
      variables.insert(name->declaration);
    }
  }
  return variables;
}

const Node* root_of(const Node& expression) {
  using enum NodeKind;
  if (expression.kind == name) {
    return &expression;
  }
  const bool moves_pointer =
      expression.kind == operation && expression.type->kind == TypeKind::pointer;
  const bool leads_on =
      is_in(expression.kind, std::array{member, subscript, dereference, address, cast});
  if (expression.children.empty() || (!leads_on && !moves_pointer)) {
    return nullptr;
  }
  return root_of(expression.kind == cast ? expression.children.back() : expression.children[0]);
}

const Node& whole_access(const Node& node) {
  const auto* access = &node;
  while (
      is_first_child(*access) && access->type->kind != TypeKind::pointer &&
      (access->parent->kind == NodeKind::member || access->parent->kind == NodeKind::subscript)) {
    access = access->parent;
  }
  return *access;
}

bool is_in_memory(const Node& expression) {
  using enum NodeKind;
  if (expression.kind == name) {
    return expression.is_reference || expression.storage > Storage::parameter;
  }
  if (expression.kind == member || expression.kind == subscript) {
    return expression.children.empty() || expression.children[0].type->kind == TypeKind::pointer ||
           is_in_memory(expression.children[0]);
  }
  return expression.kind == dereference;
}

bool is_assigned(const Node& use) {
  const auto& access = whole_access(use);
  return is_first_child(access) && (access.parent->kind == NodeKind::assignment ||
                                    access.parent->kind == NodeKind::increment);
}

bool is_assigned_within(const Node& scope, const Declarations& variables) {
  return std::ranges::any_of(nodes_within(scope, NodeKind::name), [&](const Node* name) {
    return variables.contains(name->declaration) && is_assigned(*name);
  });
}

bool has_effects(const Node& node) {
  using enum NodeKind;
  return is_in(node.kind, std::array{assignment, increment, assembly, jump}) ||
         (node.kind == call && !only_computes(node)) || node.type->is_volatile ||
         std::ranges::any_of(node.children, has_effects);
}

bool is_conditional(const Node& node, const Node& scope) {
  for (const auto* inner = &node; inner != &scope && inner->parent != nullptr;
       inner = inner->parent) {
    const auto& outer = *inner->parent;
    const bool chooses = outer.kind == NodeKind::branch || outer.kind == NodeKind::choice ||
                         outer.kind == NodeKind::lambda || is_one_of(outer.name, {"&&", "||"});
    if (&outer != &scope &&
        ((chooses && !is_first_child(*inner)) || (is_loop(outer) && !has_constant_turns(outer)))) {
      return true;
    }
  }
  return false;
}

bool is_statement(const Node& expression) {
  const auto* const parent = expression.parent;
  return parent != nullptr && (parent->kind == NodeKind::compound ||
                               (parent->kind == NodeKind::branch && !is_first_child(expression)) ||
                               (is_loop(*parent) && &expression == &parent->children.back()));
}

Nodes parameters_of(const Node& function) {
  Nodes parameters;
  for (const auto& child : function.children) {
    if (child.kind == NodeKind::parameter) {
      parameters.push_back(&child);
    }
  }
  return parameters;
}

// From the last, as the callee and perhaps an object come first.
std::vector<std::pair<const Node*, const Node*>> bound_arguments(const Node& call,
                                                                 const Function& callee) {
  std::vector<std::pair<const Node*, const Node*>> bound;
  const auto parameters = parameters_of(callee.definition);
  const auto count = std::min(parameters.size(), call.children.size());
  for (std::size_t back = 1; back <= count; ++back) {
    bound.emplace_back(&call.children[call.children.size() - back],
                       parameters[parameters.size() - back]);
  }
  return bound;
}

std::optional<CountedLoop> as_counted_loop(const Node& loop) {
  constexpr std::size_t parts_with_step = 3;
  const auto& parts = loop.children;
  if (loop.kind != NodeKind::for_loop || parts.size() < parts_with_step) {
    return std::nullopt;
  }
  const auto& condition = parts[parts.size() - parts_with_step];
  if (!is_one_of(condition.name, {"<", "<=", ">", ">=", "!="}) ||
      condition.children[0].kind != NodeKind::name) {
    return std::nullopt;
  }
  CountedLoop counted{condition.children[0].declaration, &condition, &condition.children[1],
                      &parts.back()};
  const auto& step = parts[parts.size() - 2];
  counted.steps_by_one = mentions(step, {counted.counter}) &&
                         (step.name == "++" || (step.name == "+=" && step.children[1].value == 1));
  for (const auto* first : nodes_within(parts[0])) {
    const bool sets_it =
        (first->kind == NodeKind::variable && first->declaration == counted.counter) ||
        (first->name == "=" && first->children[0].declaration == counted.counter);
    if (sets_it && !first->children.empty()) {
      counted.start = first->children.back().value;
    }
  }
  return counted;
}

bool is_known_when_unrolled(const Node& expression) {
  if (expression.value) {
    return true;
  }
  if (expression.kind != NodeKind::name) {
    const bool is_arithmetic = expression.kind == NodeKind::operation ||
                               expression.kind == NodeKind::cast ||
                               expression.kind == NodeKind::choice;
    return is_arithmetic && std::ranges::all_of(expression.children, is_known_when_unrolled);
  }
  for (const auto* outer = expression.parent; outer != nullptr; outer = outer->parent) {
    const auto loop = as_counted_loop(*outer);
    if (loop && loop->counter == expression.declaration) {
      return is_within(expression, *loop->body) && has_constant_turns(*outer);
    }
  }
  return false;
}

bool has_constant_turns(const Node& loop) {
  const auto counted = as_counted_loop(loop);
  if (!counted) {
    return loop.kind == NodeKind::range_loop;
  }
  const auto variables = nodes_within(loop.children[0], NodeKind::variable);
  const bool has_known_start =
      counted->start || (!variables.empty() && !variables[0]->children.empty() &&
                         is_known_when_unrolled(variables[0]->children.back()));
  return has_known_start && is_known_when_unrolled(*counted->bound) &&
         counted->bound->value.value_or(0) <= most_unrolled_turns;
}

bool is_scalar(const CodeType& type) {
  return type.kind == TypeKind::integer || type.kind == TypeKind::real;
}

const CodeType& value_type(const Node& node) {
  return node.type->kind == TypeKind::reference ? *node.type->element : *node.type;
}

Strings scalars_of(const CodeType& type) {
  constexpr std::int64_t most_bytes = 16 * most_scalars;
  Strings scalars;
  if (!type.members.empty() && !type.is_volatile && type.bytes <= most_bytes) {
    built_at(type, "", [&](const std::string& path) { return scalars.emplace_back(path); });
  }
  return std::ssize(scalars) > most_scalars ? Strings{} : scalars;
}

std::string built_from_scalars(const CodeType& type,
                               const std::function<std::string(const std::string&)>& value_of) {
  return built_at(type, "", value_of);
}

std::string copied_by_scalars(const CodeType& type, const std::string& operand) {
  return built_at(type, "", [&](const std::string& path) { return operand + path; });
}

}  // namespace twinptx::rewrites
