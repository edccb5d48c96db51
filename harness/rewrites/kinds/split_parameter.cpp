// One write to a parameter makes a copy of all of it. The written fields become variables.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// By the field's name. Empty if the parameter is also used as a whole, or is a union.
std::map<std::string, Nodes> written_fields(const Node& function, const Node& parameter) {
  std::map<std::string, Nodes> uses;
  for (const auto* name : nodes_within(function, NodeKind::name)) {
    if (name->declaration != parameter.declaration) {
      continue;
    }
    const auto is_its_field = [&](const auto& member) { return member.name == name->parent->name; };
    if (name->parent->kind != NodeKind::member ||
        std::ranges::none_of(parameter.type->members, is_its_field)) {
      return {};
    }
    uses[name->parent->name].push_back(name->parent);
  }
  std::erase_if(uses, [](const auto& field) {
    return field.second[0]->type->kind == TypeKind::array ||
           std::ranges::none_of(field.second, [](const Node* use) { return is_assigned(*use); });
  });
  return uses;
}

}  // namespace

Proposals split_parameter(const Site& site) {
  Proposal proposal;
  Strings fields;
  for (const auto* parameter : site.nodes(NodeKind::parameter)) {
    const auto& function = *parameter->parent;
    if (parameter->type->kind != TypeKind::record || !site.is_suspect(parameter)) {
      continue;
    }
    const auto* const open = site.word(function.children.back().first);
    Edits edits;
    std::string declarations;
    Strings taken;
    for (const auto& [field, uses] : written_fields(function, *parameter)) {
      const auto name = site.fresh_name(*parameter, field, taken);
      fields.push_back(fmt::format("{}.{}", parameter->name, field));
      declarations += fmt::format("{}{} {} = {};", statement_break(open + 1),
                                  site.type_name(*uses[0]), name, fields.back());
      for (const auto* use : uses) {
        edits.insert(replace(site.operand_span(*use), name));
      }
    }
    if (!edits.empty()) {
      edits.insert(insert_after(open, declarations));
      proposal.parts.push_back(std::move(edits));
    }
  }
  proposal.title = fmt::format("keep {} in a variable of its own", names_text(fields));
  return {proposal};
}

}  // namespace twinptx::rewrites
