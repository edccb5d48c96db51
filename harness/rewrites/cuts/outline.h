// Splits a source with no comments into what stands at the scope of a namespace. It goes by tokens
// alone, so macros can mislead it, and whoever cuts by it has to try the result.
#pragma once

#include "rewrites/cuts/plain_text.h"

namespace twinptx::rewrites::cuts {

enum class ItemKind : std::uint8_t {
  declaration,
  macro_definition,
  macro_use,  // which may declare anything
  other_directive,
  scope_start,  // of a namespace or of extern "C"
  scope_end,
};

struct Item {
  ItemKind kind = ItemKind::declaration;
  Tokens tokens;
  std::set<std::string_view> names;  // by which other code may come to need it
};

// The items point into `tokens`, and together they hold all of them.
std::vector<Item> outline_of(Tokens tokens);

}  // namespace twinptx::rewrites::cuts
