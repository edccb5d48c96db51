// A struct is copied as a block of bytes, which a compiler may split or leave in memory. One that
// is built from its members is a few values.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

constexpr std::string_view pass_through = R"(template <class T>
{0} T by_member(const T& value) {{
  return value;
}}
)";

constexpr std::string_view overload =
    R"(// A copy of the whole struct may be split, or left in local memory.
{0} {1} by_member(const {1}& value) {{
  return {2};
}}
)";

// Each takes in the one before.
enum class Reach : std::uint8_t { stores_of_variables, assignments, initialisers };

bool is_lvalue(const Node& node) {
  using enum NodeKind;
  return is_in(node.kind, std::array{name, member, subscript, dereference});
}

Nodes copies_within(const Site& site, Reach reach) {
  auto copies = site.nodes(NodeKind::assignment);
  if (reach == Reach::initialisers) {
    append(copies, site.nodes(NodeKind::variable));
  }
  std::erase_if(copies, [&](const Node* copy) {
    if (copy->children.empty() || scalars_of(*copy->type).size() < 2 ||
        !site.value_span(*copy).is_whole()) {
      return true;
    }
    const auto& from = copy->children.back();
    const bool is_store = from.kind == NodeKind::name && is_in_memory(copy->children[0]);
    return !is_lvalue(from) || from.type->name != copy->type->name ||
           (reach == Reach::stores_of_variables && !is_store) ||
           (!site.is_blamed(*copy) && !mentions(*copy, site.suspects()));
  });
  return copies;
}

Edit spelled_out(const Site& site, const Node& copy, Strings& taken) {
  const auto& from = copy.children.back();
  const auto value = site.value_span(copy);
  const auto statement = site.statement_span(copy);
  if (from.kind == NodeKind::name || !is_statement(copy) || !statement.is_whole()) {
    return has_effects(from) ? Edit{}
                             : replace(value, copied_by_scalars(*copy.type, as_operand(value)));
  }
  const auto name = site.fresh_name(copy, "value", taken);
  return replace_statement(
      statement, {fmt::format("const {} {} = {};", site.type_name(from), name, value.text()),
                  fmt::format("{} {};", Span{statement.first, value.first - 1}.text(),
                              copied_by_scalars(*copy.type, name))});
}

Edits in_place(const Site& site, const Nodes& copies) {
  Edits edits;
  Strings taken;
  std::set<const Word*> done;
  for (const auto* copy : copies) {
    if (done.insert(site.value_span(*copy).first).second) {
      edits.insert(spelled_out(site, *copy, taken));
    }
  }
  edits.erase(Edit{});
  return edits;
}

// For code that also serves other types, such as a template's.
Edits through_function(const Site& site, const Nodes& copies) {
  if (copies.empty()) {
    return {};
  }
  Edits edits;
  std::map<std::string, const CodeType*> types;
  std::string qualifiers = "__device__ __forceinline__";
  for (const auto* copy : copies) {
    const auto& function = site.function_of(*copy);
    const auto value = site.value_span(*copy);
    if (!site.head_span(function.definition).find("__host__")->is_end()) {
      qualifiers = "__host__ __device__ __forceinline__";
    }
    types[copy->type->name] = copy->type;
    edits.insert(replace(value, fmt::format("by_member({})", value.text())));
  }
  Strings definitions{fmt::format(pass_through, qualifiers)};
  for (const auto& [name, type] : types) {
    definitions.push_back(
        fmt::format(overload, qualifiers, name, copied_by_scalars(*type, "value")));
  }
  edits.merge(define_before(site.first_user(copies), definitions));
  return edits;
}

}  // namespace

Proposals member_copy(const Site& site) {
  Proposals proposals;
  for (const auto reach : {Reach::stores_of_variables, Reach::assignments, Reach::initialisers}) {
    const auto copies = copies_within(site, reach);
    Strings types;
    bool is_generic = false;
    for (const auto* copy : copies) {
      types.push_back(copy->type->name);
      const auto value = site.value_span(*copy);
      const bool may_be_parameter = value.first->macro != 0 && value.first == value.last;
      is_generic |= site.function_of(*copy).is_instance || may_be_parameter;
    }
    const auto title =
        fmt::format("{} each {} member by member",
                    reach == Reach::stores_of_variables ? "store" : "copy", names_text(types));
    const Proposal direct{title, {in_place(site, copies)}};
    const Proposal generic{title + ", through a function", {through_function(site, copies)}};
    proposals.push_back(is_generic ? generic : direct);
    proposals.push_back(is_generic ? direct : generic);
  }
  return proposals;
}

}  // namespace twinptx::rewrites
