#include "rewrites/site.h"

#include <cassert>

namespace twinptx::rewrites {
namespace {

Declarations fields_used_by(const Function& method) {
  Declarations fields;
  for (const auto* name : nodes_within(method.definition, NodeKind::name)) {
    if (name->storage == Storage::field && !is_scalar(*name->type)) {
      fields.insert(name->declaration);
    }
  }
  return fields;
}

}  // namespace

Site::Site(const source::CodeTree& tree, const Texts& texts, const std::vector<Finding>& findings,
           bool is_relocatable)
    : tree_(tree), is_relocatable_(is_relocatable) {
  for (int number = 0; number < std::ssize(tree.files); ++number) {
    if (const auto text = texts.find(tree.files[number]); text != texts.end()) {
      files_.try_emplace(number, text->first, text->second);
    }
  }
  for (const auto kind : {NodeKind::variable, NodeKind::parameter}) {
    for (const auto* variable : nodes(kind)) {
      declarations_[variable->declaration] = variable;
    }
  }
  for (const auto& finding : findings) {
    lines_.insert(finding.location);
    for (const auto& related : finding.related) {
      lines_.insert(related.location);
    }
    append(names_, finding.variables);
  }
  find_suspects(findings);
}

void Site::find_suspects(const std::vector<Finding>& findings) {
  const auto is_of_frame = [](const Finding& each) { return rule_info(each.rule).wants.names; };
  if (std::ranges::none_of(findings, is_of_frame)) {
    return;
  }
  for (const auto& [declaration, variable] : declarations_) {
    const auto kind = variable->type->kind;
    const bool is_aggregate = kind == TypeKind::array || kind == TypeKind::record;
    if (variable->storage <= Storage::parameter &&
        (is_named(variable->name) || (is_aggregate && is_blamed(*variable)))) {
      suspects_.insert(declaration);
    }
  }
  while (add_aliases()) {
  }
}

bool Site::add_aliases() {
  const auto count = suspects_.size();
  const auto bind = [&](const Node& value, const Node& variable) {
    if (!is_scalar(*variable.type) && is_suspect(root_of(value))) {
      suspects_.insert(variable.declaration);
    }
  };
  for (const auto& [declaration, variable] : declarations_) {
    if (!variable->children.empty()) {
      bind(variable->children.back(), *variable);
    }
  }
  for (const auto* call : nodes(NodeKind::call)) {
    const auto* const callee = callee_of(*call);
    if (callee == nullptr || call->children.empty()) {
      continue;
    }
    for (const auto& [argument, parameter] : bound_arguments(*call, *callee)) {
      bind(*argument, *parameter);
    }
    // A method's object comes first, and so does an operator's.
    if (is_suspect(root_of(call->children[0]))) {
      suspects_.merge(fields_used_by(*callee));
    }
  }
  return suspects_.size() > count;
}

Nodes Site::nodes(NodeKind kind) const {
  Nodes all;
  for (const auto& function : tree_.functions) {
    append(all, nodes_within(function.definition, kind));
  }
  return all;
}

const Function& Site::function_of(const Node& node) const {
  const auto function = std::ranges::find_if(
      tree_.functions, [&](const Function& each) { return is_within(node, each.definition); });
  assert(function != tree_.functions.end());
  return *function;
}

const Function* Site::callee_of(const Node& call) const {
  const auto function = std::ranges::find_if(tree_.functions, [&](const Function& each) {
    return each.definition.declaration == call.declaration;
  });
  return function == tree_.functions.end() ? nullptr : &*function;
}

Nodes Site::declarations_of(const Node& parameter) const {
  const auto& function = function_of(parameter);
  Nodes all{&parameter};
  const auto own = parameters_of(function.definition);
  const auto earlier = function.prototype ? parameters_of(*function.prototype) : Nodes{};
  for (std::size_t at = 0; at < std::min(own.size(), earlier.size()); ++at) {
    if (own[at] == &parameter) {
      all.push_back(earlier[at]);
    }
  }
  return all;
}

const Node* Site::declaration_of(const Node& name) const {
  const auto found = declarations_.find(name.declaration);
  return found == declarations_.end() ? nullptr : found->second;
}

bool Site::is_suspect(const Node* name) const {
  return name != nullptr && suspects_.contains(name->declaration);
}

bool Site::is_blamed(const Node& node) const {
  if (node.file < 0) {
    return false;
  }
  const auto& file = tree_.files[node.file];
  const auto next = lines_.lower_bound({file, node.first_line});
  return next != lines_.end() && next->file == file && next->line <= node.last_line;
}

const Word* Site::word(source::Spot spot) const {
  const auto file = files_.find(spot.file);
  return file == files_.end() ? no_word() : file->second.word_at(spot.offset);
}

Span Site::operand_span(const Node& operand) const {
  const auto* const first = word(operand.first);
  if (operand.kind == NodeKind::name || operand.kind == NodeKind::member) {
    return {first, word(operand.at)};
  }
  if (operand.kind != NodeKind::subscript) {
    return {first, operand_end(first)};
  }
  const auto& base = operand.children[0];
  const auto* open = base.kind == NodeKind::operation || base.kind == NodeKind::cast
                         ? closing(first)
                         : operand_span(base).last;
  do {
    ++open;
  } while (open->text == ")");
  return {first, open->text == "[" ? closing(open) : no_word()};
}

Span Site::statement_span(const Node& statement) const {
  const auto* const first = word(statement.first);
  const auto* const sign = word(statement.at);
  // Its first word may be an argument of the macro that holds the rest.
  if (statement.kind == NodeKind::assignment && sign->text == "=" &&
      !Span{first, sign}.is_whole()) {
    return {no_word(), no_word()};
  }
  return {first, statement_end(first)};
}

Span Site::value_span(const Node& node) const {
  const auto* const at = word(node.at);
  const auto* const equals = node.kind == NodeKind::variable ? at + 1 : at;
  if (equals->text != "=") {
    return {no_word(), no_word()};
  }
  return {equals + 1, expression_end(equals + 1)};
}

Span Site::head_span(const Node& function) const {
  const auto* const name = word(function.at);
  const auto* first = name;
  while (!first->is_end() && !(first - 1)->is_end() &&
         !is_one_of((first - 1)->text, {";", "{", "}", ":"})) {
    --first;
  }
  return {first, name->is_end() ? name : name - 1};
}

const Word* Site::first_user(const Nodes& users) const {
  assert(!users.empty());
  const auto* first = word(function_of(*users.front()).outermost);
  for (const auto* user : users) {
    const auto* const start = word(function_of(*user).outermost);
    if (start->file == first->file && start < first) {
      first = start;
    }
  }
  return first;
}

const Word* Site::macro_named(std::string_view name) const {
  for (const auto& [number, file] : files_) {
    if (const auto* const body = file.macro_named(name); !body->is_end()) {
      return body;
    }
  }
  return no_word();
}

std::string Site::fresh_name(const Node& node, const std::string& wanted, Strings& taken) const {
  const auto used = nodes_within(function_of(node).definition);
  const auto is_used = [&](const std::string& name) {
    const auto is_its = [&](const Node* each) {
      return each->kind != NodeKind::member && each->name == name;
    };
    return is_in(name, taken) || std::ranges::any_of(used, is_its) || !macro_named(name)->is_end();
  };
  auto name = wanted;
  for (int number = 2; is_used(name); ++number) {
    name = fmt::format("{}_{}", wanted, number);
  }
  return taken.emplace_back(name);
}

std::string Site::type_name(const Node& node) const {
  const auto& name = value_type(node).name;
  const bool is_spelled = std::ranges::all_of(name, [](char c) { return is_word(c) || c == ' '; });
  return function_of(node).is_instance || !is_spelled ? "auto" : name;
}

}  // namespace twinptx::rewrites
