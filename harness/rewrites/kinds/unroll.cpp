// An array stays in registers only if each subscript is a constant, and so once its loops are gone.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// The counter, and the variables of the body that are made from it.
Declarations following(const CountedLoop& loop) {
  Declarations variables{loop.counter};
  for (const auto* variable : nodes_within(*loop.body, NodeKind::variable)) {
    if (variable->type->kind == TypeKind::integer && mentions(*variable, variables)) {
      variables.insert(variable->declaration);
    }
  }
  return variables;
}

// The suspects that the loop walks through.
Strings walked_by(const Site& site, const Node& loop) {
  const auto counted = as_counted_loop(loop);
  const auto counters = counted ? following(*counted) : Declarations{};
  Strings names;
  for (const auto* name : nodes_within(counted ? *counted->body : loop, NodeKind::name)) {
    const auto* access = &whole_access(*name);
    // As a pointer it may be moved, subscripted or handed on beside an index.
    while (!is_scalar(*access->type) && access->parent != &loop && !is_statement(*access)) {
      access = access->parent;
    }
    if (site.is_suspect(name) && (!counted || mentions(*access, counters))) {
      names.push_back(name->name);
    }
  }
  return names;
}

bool asks_for_all(const Word* loop) {
  const auto* const pragma = loop->is_end() ? nullptr : loop->file->directive_before(loop);
  return pragma != nullptr && pragma->key == "#pragmaunroll";
}

Proposals by_a_factor(const Site& site) {
  Proposals proposals;
  for (const auto* const factor : {"4", "8", "16"}) {
    auto& proposal =
        proposals.emplace_back(Proposal{fmt::format("unroll the loop {} times", factor)});
    for (const auto* loop : site.nodes(NodeKind::for_loop)) {
      if (site.is_blamed(*loop) && nodes_within(*loop, NodeKind::for_loop).size() == 1) {
        proposal.parts.push_back({unroll_pragma(site.word(loop->first), factor)});
      }
    }
  }
  return proposals;
}

}  // namespace

Proposals unroll(const Site& site) {
  if (site.suspects().empty()) {
    return by_a_factor(site);
  }
  auto loops = site.nodes(NodeKind::for_loop);
  append(loops, site.nodes(NodeKind::range_loop));
  Proposal proposal;
  Strings arrays;
  for (const auto* loop : loops) {
    const auto* const word = site.word(loop->first);
    const auto names = walked_by(site, *loop);
    if (!names.empty() && has_constant_turns(*loop) && word->text == "for" && !asks_for_all(word)) {
      append(arrays, names);
      proposal.parts.push_back({unroll_pragma(word)});
    }
  }
  proposal.title = "unroll over " + names_text(arrays);
  return {proposal};
}

}  // namespace twinptx::rewrites
