// Only a read-only load moves above griddepcontrol.wait. __restrict__ makes one, and so does __ldg.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

Edits without_restrict(const Site& site, const Node& pointer) {
  Edits edits;
  const bool is_parameter = pointer.kind == NodeKind::parameter;
  for (const auto* declaration : is_parameter ? site.declarations_of(pointer) : Nodes{&pointer}) {
    const auto* const name = site.word(declaration->at);
    if (name->is_end()) {
      continue;
    }
    const auto* const word = (name - 1)->text == "const" ? name - 2 : name - 1;
    if (is_one_of(word->text, {"__restrict__", "__restrict"})) {
      edits.insert({word->file->path(), word->begin, (word + 1)->begin, ""});
    }
  }
  return edits;
}

// `__ldg(p + i)` becomes `*(p + i)`, `__ldg(p)` becomes `*p`, and `__ldg(&p[i])` becomes `p[i]`.
Edits without_ldg(const Site& site, const Node& call) {
  const auto span = site.operand_span(call);
  if (!span.is_whole() || span.first->text != "__ldg" || span.last - span.first < 3) {
    return {};
  }
  const Span argument{span.first + 2, span.last - 1};
  if (argument.first->text == "&" && operand_end(argument.first) == argument.last) {
    return {replace(span, as_operand({argument.first + 1, argument.last}))};
  }
  const auto value = "*" + as_operand(argument);
  const bool is_postfixed = is_one_of((span.last + 1)->text, {".", "[", "->"});
  const bool would_open_comment = (span.first - 1)->text == "/";
  return {replace(span, is_postfixed || would_open_comment ? "(" + value + ")" : value)};
}

}  // namespace

Proposals plain_load(const Site& site) {
  Proposal proposal{.title = "make the loads behind griddepcontrol.wait plain ones"};
  for (const auto kind : {NodeKind::parameter, NodeKind::variable}) {
    for (const auto* pointer : site.nodes(kind)) {
      proposal.parts.push_back(without_restrict(site, *pointer));
    }
  }
  for (const auto* call : site.nodes(NodeKind::call)) {
    proposal.parts.push_back(without_ldg(site, *call));
  }
  return {proposal};
}

}  // namespace twinptx::rewrites
