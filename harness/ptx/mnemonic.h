// What precedes an instruction's operands, such as "ld.global.v4.u32", taken apart.
//
// The parser does this once, and everything else asks the typed fields. Words that the tables lack
// become Opcode::unknown and Modifier::unknown, so PTX of a later version still parses and lists.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "ptx/modifier.h"
#include "ptx/opcode.h"
#include "ptx/type.h"

namespace twinptx::ptx {

// In the order of the text, which matters, and then Type::none.
using Types = std::array<Type, 4>;

struct Mnemonic {
  std::string_view spelling;  // for listings and messages; inline assembly may put blanks in it
  Modifiers modifiers;        // every word after the opcode that is no type
  Opcode opcode = Opcode::unknown;
  Types types{};
  std::uint8_t type_count = 0;
  StateSpace space = StateSpace::generic;  // the first that it names: that of a copy's destination
  std::uint8_t vector_width = 1;           // 4 for ".v4"

  // Modifier::shared is ".shared" alone. Ask `space` to include ".shared::cta".
  [[nodiscard]] bool has(Modifier modifier) const { return modifiers.contains(modifier); }
  [[nodiscard]] bool has(Type type) const { return std::ranges::find(types, type) != types.end(); }
  [[nodiscard]] bool is_any(std::initializer_list<Opcode> opcodes) const {
    return std::ranges::find(opcodes, opcode) != opcodes.end();
  }
  // The only type of most instructions, and that of the source of a cvt. Type::none if it has none.
  [[nodiscard]] Type last_type() const {
    return type_count == 0 ? Type::none : types[type_count - 1];
  }
};

// The result views `spelling`.
Mnemonic parse_mnemonic(std::string_view spelling);

// "ld" of "ld.global.u32", even if the opcode is not known.
std::string_view opcode_spelling(const Mnemonic& mnemonic);
// The first modifier that is not among `known`, as it is spelled. Empty if there is none.
std::string_view first_modifier_outside(const Mnemonic& mnemonic, const Modifiers& known);

}  // namespace twinptx::ptx
