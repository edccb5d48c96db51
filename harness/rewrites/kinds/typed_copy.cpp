// memcpy forgets how its pointers are aligned, and goes byte by byte. A variable of the pointer's
// type is loaded or stored whole.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// What the argument points to, if that lies in memory and is all that is copied.
const CodeType* whole_element(const Node& argument, const Node& bytes) {
  const auto& type = *argument.type;
  const bool is_local = argument.kind == NodeKind::address && !is_in_memory(argument.children[0]);
  if (type.kind != TypeKind::pointer || is_local || type.element->bytes != bytes.value ||
      type.element->alignment < 2 || type.element->kind == TypeKind::array) {
    return nullptr;
  }
  return type.element;
}

std::string element_text(const Node& argument, const Span& span) {
  if (argument.kind == NodeKind::address && span.first->text == "&") {
    return Span{span.first + 1, span.last}.text();
  }
  return "*" + as_operand(span);
}

Edit through_variable(const Site& site, const Node& call, bool by_members, Strings& taken) {
  const auto statement = site.statement_span(call);
  const auto* const open = statement.find("(");
  const auto arguments = parts_within(open, ",");
  const auto* const stored = whole_element(call.children[1], call.children[3]);
  const auto* const loaded = whole_element(call.children[2], call.children[3]);
  if (arguments.size() != 3 || (stored == nullptr && loaded == nullptr)) {
    return {};
  }
  const bool is_generic = site.function_of(call).is_instance;
  Strings statements;
  auto to = arguments[0].text();
  auto from = arguments[1].text();
  std::string store;
  if (loaded != nullptr) {
    const auto name = site.fresh_name(call, "loaded", taken);
    statements.push_back(fmt::format("const {} {} = {};", is_generic ? "auto" : loaded->name, name,
                                     element_text(call.children[2], arguments[1])));
    from = "&" + name;
  }
  if (stored != nullptr) {
    const auto name = site.fresh_name(call, "stored", taken);
    const auto element = element_text(call.children[1], arguments[0]);
    statements.push_back(is_generic ? fmt::format("auto {} = {};", name, element)
                                    : fmt::format("{} {};", stored->name, name));
    const bool has_members = by_members && !scalars_of(*stored).empty();
    store = fmt::format("{} = {};", element, has_members ? copied_by_scalars(*stored, name) : name);
    to = "&" + name;
  }
  statements.push_back(fmt::format("{}({}, {}, {});", Span{statement.first, open - 1}.text(), to,
                                   from, arguments[2].text()));
  if (!store.empty()) {
    statements.push_back(store);
  }
  return replace_statement(statement, statements);
}

}  // namespace

Proposals typed_copy(const Site& site) {
  Proposals proposals;
  for (const bool by_members : {false, true}) {
    auto& proposal =
        proposals.emplace_back(Proposal{"let memcpy work on a variable of the pointer's type"});
    Strings taken;
    for (const auto* call : site.nodes(NodeKind::call)) {
      if (is_one_of(call->name, {"memcpy", "__builtin_memcpy"}) && call->children.size() == 4 &&
          is_statement(*call) && site.is_blamed(*call)) {
        proposal.parts.push_back({through_variable(site, *call, by_members, taken)});
      }
    }
  }
  return proposals;
}

}  // namespace twinptx::rewrites
