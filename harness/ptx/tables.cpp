// Look-ups in the tables of ptx/tables.
#include <algorithm>
#include <iterator>

#include "ptx/mnemonic.h"
#include "ptx/special_register.h"
#include "support/name_index.h"

namespace twinptx::ptx {
namespace {

struct OpcodeRow {
  std::string_view name;
  FirstOperand first_operand = FirstOperand::result;
  OpcodeClass opcode_class = OpcodeClass::other;
};

constexpr OpcodeRow opcode_table[] = {
    {},
#define TWINPTX_OPCODE(name, spelling, first_operand, opcode_class) \
  {spelling, FirstOperand::first_operand, OpcodeClass::opcode_class},
#include "ptx/tables/opcodes.def"
#undef TWINPTX_OPCODE
};

struct ModifierRow {
  std::string_view name;
};

constexpr ModifierRow modifier_table[] = {
#define TWINPTX_MODIFIER(name, spelling) {spelling},
#include "ptx/tables/modifiers.def"
#undef TWINPTX_MODIFIER
};

struct SpecialRegisterRow {
  std::string_view name;
  bool per_lane = false;
};

constexpr SpecialRegisterRow special_register_table[] = {
    {},
#define TWINPTX_SPECIAL_REGISTER(name, spelling, per_lane) {spelling, per_lane},
#include "ptx/tables/special_registers.def"
#undef TWINPTX_SPECIAL_REGISTER
};

// In the order of StateSpace.
constexpr std::string_view state_space_names[] = {"",        ".reg",    ".param", ".local",
                                                  ".shared", ".global", ".const", ".tex"};

constexpr NameIndex<Opcode, opcode_table> opcode_index;
constexpr NameIndex<Modifier, modifier_table> modifier_index;
constexpr NameIndex<Type, type_table> type_index;
constexpr NameIndex<SpecialRegister, special_register_table> special_register_index;

}  // namespace

Opcode find_opcode(std::string_view word) {
  return opcode_index.find(word).value_or(Opcode::unknown);
}

FirstOperand first_operand_of(Opcode opcode) {
  return opcode_table[static_cast<std::size_t>(opcode)].first_operand;
}

OpcodeClass class_of(Opcode opcode) {
  return opcode_table[static_cast<std::size_t>(opcode)].opcode_class;
}

Modifier find_modifier(std::string_view word) {
  if (const auto modifier = modifier_index.find(word)) {
    return *modifier;
  }
  if (word == ".L2") {
    return Modifier::l2_hint;
  }
  if (word.starts_with(".m64n")) {
    return Modifier::warpgroup_shape;
  }
  const auto colons = word.find("::");
  if (colons == std::string_view::npos) {
    return Modifier::unknown;
  }
  const auto prefix = word.substr(0, colons + 2);
  return modifier_index.find(prefix).value_or(Modifier::unknown);
}

Type find_type(std::string_view word) { return type_index.find(word).value_or(Type::none); }

std::string_view name_of(StateSpace space) {
  return state_space_names[static_cast<std::size_t>(space)];
}

StateSpace find_state_space(std::string_view word) {
  const auto* const found = std::ranges::find(state_space_names, word);
  if (found == std::end(state_space_names)) {
    return StateSpace::generic;
  }
  return static_cast<StateSpace>(found - state_space_names);
}

SpecialRegister find_special_register(std::string_view name) {
  return special_register_index.find(name).value_or(SpecialRegister::unknown);
}

bool differs_by_lane(SpecialRegister special) {
  return special_register_table[static_cast<std::size_t>(special)].per_lane;
}

}  // namespace twinptx::ptx
