// A function that is not inlined needs the address of what it gets by reference.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

Edits inlined(const Site& site, const Node& function, bool overrules) {
  const auto head = site.head_span(function);
  const auto* const device = head.find("__device__");
  if (!head.is_whole() || head.find("__noinline__")->is_end() == overrules ||
      !head.find("__forceinline__")->is_end()) {
    return {};
  }
  for (const auto* const word :
       {head.find("__noinline__"), head.find("inline"), head.find("__inline__")}) {
    if (!word->is_end()) {
      return {replace({word, word}, "__forceinline__")};
    }
  }
  // Its qualifiers may come from a macro.
  const auto* const last = (device + 1)->text == "__host__" ? device + 1 : device;
  return {device->is_end() ? insert_before(site.word(function.first), "__forceinline__ ")
                           : insert_after(last, " __forceinline__")};
}

// An inline function is not there for other units to link with.
bool may_be_called_elsewhere(const Site& site, const Function& function) {
  const auto head = site.head_span(function.definition);
  const bool is_private =
      function.is_instance || !head.find("static")->is_end() || !head.find("inline")->is_end();
  const bool is_declared_elsewhere =
      function.prototype && function.prototype->file != function.definition.file;
  return !is_private && (site.is_relocatable() || is_declared_elsewhere);
}

Proposals inline_callees(const Site& site, bool overrules) {
  Proposal proposal;
  Strings names;
  for (const auto* call : site.nodes(NodeKind::call)) {
    const auto* const callee = site.callee_of(*call);
    const auto hands_on_suspect = [&](const Node& argument) {
      return !is_scalar(*argument.type) && site.is_suspect(root_of(argument));
    };
    if (callee == nullptr || callee->is_kernel || call->name.starts_with("operator()") ||
        may_be_called_elsewhere(site, *callee) ||
        (!site.is_named(call->name) && std::ranges::none_of(call->children, hands_on_suspect))) {
      continue;
    }
    if (!proposal.parts.emplace_back(inlined(site, callee->definition, overrules)).empty()) {
      names.push_back(call->name);
    }
  }
  proposal.title = fmt::format("force {} inline", names_text(names));
  return {proposal};
}

}  // namespace

Proposals force_inline(const Site& site) { return inline_callees(site, false); }

Proposals overrule_noinline(const Site& site) { return inline_callees(site, true); }

}  // namespace twinptx::rewrites
