#include "rewrites/bounds_checks.h"

namespace twinptx::rewrites {

Edits bounds_checks(const Site& site) {
  constexpr std::string_view check =
      "([](long long at, long long length) { if (at < 0 || at >= length) __trap(); return at; }(";
  Edits edits;
  for (const auto* subscript : site.nodes(NodeKind::subscript)) {
    const auto& array = subscript->children[0];
    const auto* const root = root_of(array);
    const auto name = site.operand_span(array);
    const auto* const open = name.last + 1;
    const bool is_of_thread =
        root != nullptr && (root->storage == Storage::parameter || site.is_suspect(root));
    const bool is_addressed = whole_access(*subscript).parent->kind == NodeKind::address;
    if (is_of_thread && !is_addressed && array.type->length > 0 && open->text == "[" &&
        !is_known_when_unrolled(subscript->children[1])) {
      edits.insert({insert_after(open, std::string(check)),
                    insert_before(closing(open),
                                  fmt::format(", sizeof({0}) / sizeof({0}[0])))", name.key()))});
    }
  }
  return are_compatible(edits) ? edits : Edits{};
}

}  // namespace twinptx::rewrites
