#include "source/dependences.h"

#include "model/symbol_name.h"

namespace twinptx::source {
namespace {

using Declarations = std::set<DeclarationId>;

// An expression, a variable or a jump that stands directly in a block, a branch or a loop.
struct SliceStatement {
  const Node* node = nullptr;
  DeclarationId function = nullptr;
  Declarations named;                   // variables and functions
  Declarations changed;                 // variables
  std::vector<std::size_t> conditions;  // the statements that decide whether it runs
  bool is_taken = false;
};

bool holds_statements(const Node& node) {
  using enum NodeKind;
  return is_in(node.kind, std::array{function, compound, declarations, for_loop, range_loop,
                                     other_loop, branch});
}

// `a` of `a.b[i]` and of `*(a + 1)`.
DeclarationId variable_behind(const Node& node) {
  if (node.kind == NodeKind::name || node.children.empty()) {
    return node.declaration;
  }
  return variable_behind(node.children.front());
}

void note_changes(const Node& node, Declarations& changed) {
  using enum NodeKind;
  if (node.kind == variable || node.kind == parameter) {
    changed.insert(node.declaration);
  } else if ((node.kind == assignment || node.kind == increment) && !node.children.empty()) {
    changed.insert(variable_behind(node.children.front()));
  } else if (node.kind == call || node.kind == assembly) {
    // A callee may take a reference. A call that gives a value is taken to change no scalar.
    for (const auto& argument : node.children) {
      const bool is_scalar =
          argument.type->kind == TypeKind::integer || argument.type->kind == TypeKind::real;
      if (!is_scalar || node.kind == assembly || node.type->kind == TypeKind::none) {
        changed.insert(variable_behind(argument));
      }
    }
  }
}

// Those under a subscript, a `*` or a `->`. A call may access whatever it is given.
void note_addresses(const Node& node, Declarations& named) {
  using enum NodeKind;
  if (is_in(node.kind, std::array{subscript, dereference, member, call, assembly})) {
    for_each_node(node, [&](const Node& inner) { named.insert(inner.declaration); });
    return;
  }
  if (node.kind == name && node.is_reference) {
    named.insert(node.declaration);
  }
  for (const auto& child : node.children) {
    note_addresses(child, named);
  }
}

void add_lines(const CodeTree& tree, const Node& node, std::set<Location>& lines) {
  for (auto line = location_of(tree, node); line.line > 0 && line.line <= node.last_line;
       ++line.line) {
    lines.insert(line);
  }
}

class Slicer {
 public:
  Slicer(const CodeTree& tree, const Functions& functions) : tree_(tree) {
    for (const auto* function : functions) {
      add_statements(function->definition, function->definition.declaration, {});
    }
  }

  std::set<Location> slice(const Location& place, LinePart part) && {
    for (auto& statement : statements_) {
      const auto first = location_of(tree_, *statement.node);
      if (first.file == place.file && first.line <= place.line &&
          place.line <= statement.node->last_line) {
        if (part == LinePart::addresses) {
          statement.named.clear();
          note_addresses(*statement.node, statement.named);
        }
        take(statement);
      }
    }
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      for (auto& statement : statements_) {
        if (!statement.is_taken && is_needed(statement)) {
          take(statement);
          has_grown = true;
        }
      }
    }
    return std::move(lines_);
  }

 private:
  void add_statements(const Node& node, DeclarationId function,
                      std::vector<std::size_t> conditions) {
    const bool decides = node.kind != NodeKind::function && node.kind != NodeKind::compound &&
                         node.kind != NodeKind::declarations;
    for (const auto& child : node.children) {
      if (holds_statements(child)) {
        add_statements(child, function, conditions);
        continue;
      }
      auto& statement = statements_.emplace_back(SliceStatement{&child, function});
      statement.conditions = conditions;
      for_each_node(child, [&](const Node& inner) {
        statement.named.insert(inner.declaration);
        note_changes(inner, statement.changed);
      });
      if (decides && (node.kind != NodeKind::branch || &child == &node.children.front())) {
        conditions.push_back(statements_.size() - 1);
      }
    }
  }

  [[nodiscard]] bool is_needed(const SliceStatement& statement) const {
    const auto meets = [](const Declarations& some, const Declarations& others) {
      return std::ranges::any_of(some, [&](DeclarationId declaration) {
        return declaration != nullptr && others.contains(declaration);
      });
    };
    const bool may_skip_it =
        statement.node->kind == NodeKind::jump && entered_.contains(statement.function);
    const bool is_in_callee =
        wanted_.contains(statement.function) && !entered_.contains(statement.function);
    return may_skip_it || is_in_callee || meets(statement.changed, wanted_) ||
           meets(statement.named, entered_);
  }

  void take(SliceStatement& statement) {
    if (std::exchange(statement.is_taken, true)) {
      return;
    }
    add_lines(tree_, *statement.node, lines_);
    // One that was reached through a call in the slice needs no other caller.
    if (!wanted_.contains(statement.function)) {
      entered_.insert(statement.function);
    }
    wanted_.insert(statement.named.begin(), statement.named.end());
    for (const auto condition : statement.conditions) {
      take(statements_[condition]);
    }
  }

  const CodeTree& tree_;
  std::vector<SliceStatement> statements_;
  Declarations wanted_;   // variables, and functions that the slice calls
  Declarations entered_;  // the function of the place, and its callers
  std::set<Location> lines_;
};

}  // namespace

Location location_of(const CodeTree& tree, const Node& node) {
  if (node.file < 0) {
    return {};
  }
  return {tree.files[node.file], node.first_line};
}

void for_each_node(const Node& node, const std::function<void(const Node&)>& visit) {
  visit(node);
  for (const auto& child : node.children) {
    for_each_node(child, visit);
  }
}

Functions functions_run_by(const CodeTree& tree, const Strings& kernels) {
  Functions functions;
  for (const auto& function : tree.functions) {
    const auto has_its_name = [&](const std::string& kernel) {
      return unqualified_name(kernel) == function.definition.name;
    };
    if (function.is_kernel && std::ranges::any_of(kernels, has_its_name)) {
      functions.push_back(&function);
    }
  }
  for (std::size_t at = 0; at < functions.size(); ++at) {
    Declarations named;
    for_each_node(functions[at]->definition,
                  [&](const Node& node) { named.insert(node.declaration); });
    for (const auto& function : tree.functions) {
      if (named.contains(function.definition.declaration)) {
        add_unique(functions, &function);
      }
    }
  }
  return functions;
}

std::set<Location> lines_of(const CodeTree& tree, const Functions& functions) {
  std::set<Location> lines;
  for (const auto* function : functions) {
    add_lines(tree, function->definition, lines);
  }
  return lines;
}

std::set<Location> lines_behind(const CodeTree& tree, const Functions& functions,
                                const Location& place, LinePart part) {
  return Slicer(tree, functions).slice(place, part);
}

}  // namespace twinptx::source
