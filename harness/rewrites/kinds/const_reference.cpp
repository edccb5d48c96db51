// A struct that is passed or captured by value is copied, to local memory if it is then indexed.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// A copy would not see what the callee writes through another argument, or to shared memory.
bool may_change_meanwhile(const Site& site, const Node& parameter) {
  const auto& callee = site.function_of(parameter);
  const auto assignments = nodes_within(callee.definition, NodeKind::assignment);
  const bool stores = std::ranges::any_of(
      assignments, [](const Node* each) { return is_in_memory(each->children[0]); });
  for (const auto* call : site.nodes(NodeKind::call)) {
    const auto bound = site.callee_of(*call) == &callee
                           ? bound_arguments(*call, callee)
                           : decltype(bound_arguments(*call, callee)){};
    for (const auto& [argument, its_parameter] : bound) {
      const auto* const root = root_of(*argument);
      if (its_parameter != &parameter || root == nullptr) {
        continue;
      }
      const auto leads_there = [&](const auto& other) {
        const auto& type = *other.second->type;
        return type.element != nullptr && !type.element->is_const &&
               mentions(*other.first, {root->declaration});
      };
      const bool is_fixed =
          root->storage == Storage::constant || (root->is_reference && root->type->is_const);
      if ((stores && is_in_memory(*argument) && !is_fixed) ||
          std::ranges::any_of(bound, leads_there)) {
        return true;
      }
    }
  }
  return false;
}

Edits by_reference(const Site& site, const Node& parameter) {
  Edits edits;
  for (const auto* declared : site.declarations_of(parameter)) {
    const auto* const first = site.word(declared->first);
    const auto* const last_of_type =
        declared->name.empty() ? expression_end(first) : site.word(declared->at) - 1;
    if (!declared->type->is_const) {
      edits.insert(insert_before(first, "const "));
    }
    edits.insert(insert_after(last_of_type, "&"));
  }
  return edits;
}

// A reference would see the variable change.
bool captures_constants(const Site& site, const Node& lambda) {
  const auto& function = site.function_of(lambda).definition;
  auto captured = variables_in(lambda);
  for (const auto* own : nodes_within(lambda, NodeKind::variable)) {
    captured.erase(own->declaration);
  }
  const auto changes_later = [&](const Node* name) {
    const bool is_addressed = whole_access(*name).parent->kind == NodeKind::address;
    return captured.contains(name->declaration) && name->storage <= Storage::parameter &&
           (is_addressed || (is_assigned(*name) && name->first_line >= lambda.first_line));
  };
  return lambda.parent->kind != NodeKind::jump &&
         std::ranges::none_of(nodes_within(function, NodeKind::name), changes_later);
}

Edits captured_by_reference(const Site& site, const Node& lambda) {
  const auto names = nodes_within(lambda, NodeKind::name);
  Edits edits;
  for (const auto& capture : parts_within(site.word(lambda.first), ",")) {
    const auto is_its_struct = [&](const Node* name) {
      const bool is_large =
          name->type->kind == TypeKind::record || name->type->kind == TypeKind::array;
      return is_large && name->storage != Storage::none && name->storage <= Storage::parameter &&
             (capture.key() == "=" || capture.key() == name->name);
    };
    if (std::ranges::any_of(names, is_its_struct)) {
      edits.insert(capture.key() == "=" ? replace(capture, "&")
                                        : insert_before(capture.first, "&"));
    }
  }
  return edits;
}

}  // namespace

Proposals const_reference(const Site& site) {
  Proposal proposal;
  Strings names;
  for (const auto* lambda : site.nodes(NodeKind::lambda)) {
    if (auto edits = captured_by_reference(site, *lambda);
        !edits.empty() && captures_constants(site, *lambda)) {
      proposal.parts.push_back(std::move(edits));
    }
  }
  const bool has_captures = !proposal.parts.empty();
  for (const auto* parameter : site.nodes(NodeKind::parameter)) {
    const auto& function = site.function_of(*parameter);
    if (!function.is_kernel && parameter->parent == &function.definition &&
        site.is_suspect(parameter) && parameter->type->kind == TypeKind::record &&
        !is_assigned_within(function.definition, {parameter->declaration}) &&
        !may_change_meanwhile(site, *parameter)) {
      names.push_back(parameter->name);
      proposal.parts.push_back(by_reference(site, *parameter));
    }
  }
  proposal.title = has_captures ? "capture and pass by reference"
                                : fmt::format("take {} by const reference", names_text(names));
  return {proposal};
}

}  // namespace twinptx::rewrites
