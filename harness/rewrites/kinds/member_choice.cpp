// `?:` over two structs chooses an address, so both need one.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// user = condition ? yes : no
struct Choice {
  const Node* user = nullptr;  // an assignment or a variable
  const Node* node = nullptr;
  const Node* statement = nullptr;
  Span condition;
  Span yes;
  Span no;
};

std::optional<Choice> as_choice(const Site& site, const Node& node) {
  const auto& user = *node.parent;
  const bool is_variable = user.kind == NodeKind::variable;
  const bool is_copied = is_variable ? !user.is_reference || value_type(user).is_const
                                     : user.kind == NodeKind::assignment && is_statement(user);
  if (!is_copied || &node != &user.children.back() || node.children.size() != 3 ||
      scalars_of(*node.type).size() < 2 ||
      (!site.is_blamed(node) && !mentions(node, site.suspects()))) {
    return std::nullopt;
  }
  auto value = site.value_span(user);
  if (closing(value.first) == value.last) {
    value = {value.first + 1, value.last - 1};
  }
  const auto* const question = value.find("?");
  const auto* const colon = Span{question, value.last}.find(":");
  if (colon->is_end() || node.children[1].kind == NodeKind::choice) {
    return std::nullopt;
  }
  return Choice{&user,
                &node,
                is_variable ? user.parent : &user,
                {value.first, question - 1},
                {question + 1, colon - 1},
                {colon + 1, value.last}};
}

// The statement with `value` in the place of the choice, and `before` ahead of it.
Edits with_value(const Site& site, const Choice& choice, Strings before, const std::string& value) {
  const auto statement = site.statement_span(*choice.statement);
  const auto old = site.value_span(*choice.user);
  if (before.empty()) {
    return {replace(old, value)};
  }
  if (choice.user->kind == NodeKind::variable) {
    const auto gap = statement_break(statement.first);
    return {insert_before(statement.first, join(before, gap) + gap), replace(old, value)};
  }
  before.push_back(fmt::format("{} {};", Span{statement.first, old.first - 1}.text(), value));
  return {replace_statement(statement, before)};
}

Edits for_each_member(const Site& site, const Choice& choice, Strings& taken) {
  const auto is_repeatable = [](const Node& arm) {
    return !has_effects(arm) && arm.kind != NodeKind::call && arm.kind != NodeKind::choice;
  };
  if (!is_repeatable(choice.node->children[1]) || !is_repeatable(choice.node->children[2])) {
    return {};
  }
  Strings before;
  auto test = choice.condition.text();
  if (choice.condition.first != choice.condition.last) {
    const auto name = site.fresh_name(*choice.node, "takes_first", taken);
    before.push_back(fmt::format("const bool {} = {};", name, std::exchange(test, name)));
  }
  const auto chosen = [&](const std::string& path) {
    return fmt::format("{0} ? {1}{3} : {2}{3}", test, as_operand(choice.yes), as_operand(choice.no),
                       path);
  };
  return with_value(site, choice, before, built_from_scalars(*choice.node->type, chosen));
}

// One side is in memory and may be read only if it is chosen. It keeps its wide load this way.
Edits under_an_if(const Site& site, const Choice& choice, Strings& taken) {
  const auto is_at_hand = [](const Node& arm) {
    return !has_effects(arm) &&
           std::ranges::none_of(nodes_within(arm),
                                [](const Node* each) {
                                  return each->storage != Storage::none &&
                                         is_in_memory(whole_access(*each));
                                }) &&
           nodes_within(arm, NodeKind::subscript).empty() &&
           nodes_within(arm, NodeKind::dereference).empty();
  };
  const bool starts_with_no = is_at_hand(choice.node->children[2]);
  if (starts_with_no == is_at_hand(choice.node->children[1]) ||
      has_effects(choice.node->children[0])) {
    return {};
  }
  const auto name = site.fresh_name(*choice.node, "chosen", taken);
  const auto test = starts_with_no ? choice.condition.text() : "!" + as_operand(choice.condition);
  const auto& [start, other] =
      starts_with_no ? std::pair(choice.no, choice.yes) : std::pair(choice.yes, choice.no);
  return with_value(site, choice,
                    {fmt::format("{} {} = {};", site.type_name(*choice.node), name, start.text()),
                     fmt::format("if ({}) {} = {};", test, name, other.text())},
                    copied_by_scalars(*choice.node->type, name));
}

}  // namespace

Proposals member_choice(const Site& site) {
  Proposals proposals;
  for (const bool prefers_if : {true, false}) {
    Proposal proposal{prefers_if ? "choose with `if` in place of `?:`" : "choose member by member"};
    Strings taken;
    std::set<const Word*> done;
    bool has_if = false;
    for (const auto* node : site.nodes(NodeKind::choice)) {
      const auto choice = as_choice(site, *node);
      if (!choice || !done.insert(choice->condition.first).second) {
        continue;
      }
      auto edits = prefers_if ? under_an_if(site, *choice, taken) : Edits{};
      has_if |= !edits.empty();
      proposal.parts.push_back(edits.empty() ? for_each_member(site, *choice, taken) : edits);
    }
    if (has_if == prefers_if) {
      proposals.push_back(std::move(proposal));
    }
  }
  return proposals;
}

}  // namespace twinptx::rewrites
