#include "ptx/mnemonic.h"

#include "support/text.h"

namespace twinptx::ptx {
namespace {

// Removes the first word from `rest`, and the blanks behind it. Every later word starts at a dot.
std::string_view take_word(std::string_view& rest) {
  std::size_t end = std::min<std::size_t>(1, rest.size());
  while (end < rest.size() && rest[end] != '.' && rest[end] != '/' && !is_space(rest[end])) {
    ++end;
  }
  const auto word = rest.substr(0, end);
  while (end < rest.size() && rest[end] != '.') {
    ++end;
  }
  rest.remove_prefix(end);
  return word;
}

StateSpace space_named_by(Modifier modifier) {
  switch (modifier) {
    case Modifier::global:
      return StateSpace::global;
    case Modifier::local:
      return StateSpace::local;
    case Modifier::constant:
      return StateSpace::constant;
    case Modifier::param:
    case Modifier::param_entry:
    case Modifier::param_func:
      return StateSpace::param;
    case Modifier::shared:
    case Modifier::shared_cta:
    case Modifier::shared_cluster:
      return StateSpace::shared;
    default:
      return StateSpace::generic;
  }
}

void add_modifier(Mnemonic& mnemonic, Modifier modifier) {
  mnemonic.modifiers.insert(modifier);
  if (mnemonic.space == StateSpace::generic) {
    mnemonic.space = space_named_by(modifier);
  }
  if (const auto width = vector_width_of(modifier); width > 1) {
    mnemonic.vector_width = width;
  }
}

}  // namespace

std::uint8_t vector_width_of(Modifier modifier) {
  switch (modifier) {
    case Modifier::v2:
      return 2;
    case Modifier::v4:
      return 4;
    case Modifier::v8:
      return 8;
    default:
      return 1;
  }
}

Mnemonic parse_mnemonic(std::string_view spelling) {
  auto rest = spelling;
  Mnemonic mnemonic{.spelling = spelling, .opcode = find_opcode(take_word(rest))};
  while (!rest.empty()) {
    const auto word = take_word(rest);
    const auto type = find_type(word);
    if (type != Type::none && mnemonic.type_count < mnemonic.types.size()) {
      mnemonic.types[mnemonic.type_count++] = type;
    } else {
      add_modifier(mnemonic, find_modifier(word));
    }
  }
  return mnemonic;
}

std::string_view opcode_spelling(const Mnemonic& mnemonic) {
  auto rest = mnemonic.spelling;
  return take_word(rest);
}

std::string_view first_modifier_outside(const Mnemonic& mnemonic, const Modifiers& known) {
  const auto outside = mnemonic.modifiers.without(known);
  if (outside.empty()) {
    return {};
  }
  auto rest = mnemonic.spelling;
  take_word(rest);
  for (std::size_t types = 0; !rest.empty();) {
    const auto word = take_word(rest);
    if (find_type(word) != Type::none && types < mnemonic.type_count) {
      ++types;
    } else if (outside.contains(find_modifier(word))) {
      return word;
    }
  }
  return {};
}

}  // namespace twinptx::ptx
