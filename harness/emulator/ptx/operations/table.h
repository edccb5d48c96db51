// The instructions that are one scalar function each, by opcode, modifiers and types. The
// function's signature gives the types of the operands.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "emulator/ptx/names.h"
#include "emulator/ptx/operations/types.h"
#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::operations {

using namespace semantics;

// A mnemonic less its last type: {Opcode::cvt, {Modifier::rn}, Type::f32} is "cvt.rn.f32".
struct Stem {
  Opcode opcode = Opcode::unknown;
  Modifiers modifiers;
  Type first_type = Type::none;
};

// Alternatives for the last type. Each makes a row.
using LastTypes = std::initializer_list<Type>;

class Table {
 public:
  struct Row {
    Modifiers modifiers;
    ptx::Types types{};
    Run run = nullptr;
    std::span<const Type> operand_types;
  };

  void add(const Stem& stem, LastTypes types, Run run, std::span<const Type> operands);
  // With a loop that vectorises, which costs build time. For what ordinary code is full of.
  template <auto function>
  void hot(const Stem& stem, LastTypes types) {
    add(stem, types, vectorised<function>(), operand_types<decltype(function)>);
  }
  template <auto function>
  void rare(const Stem& stem, LastTypes types) {
    add(stem, types, lane_by_lane<function>, operand_types<decltype(function)>);
  }

  // Null if there is no such row.
  const Row* find(Opcode opcode, const Modifiers& modifiers, const ptx::Types& types) const;

 private:
  std::vector<std::vector<Row>> rows_;  // by opcode
};

const Table& opcode_table();

void add_approximate_rows(Table& table);
void add_bit_rows(Table& table);
void add_conversion_rows(Table& table);
void add_float_rows(Table& table);
void add_integer_rows(Table& table);
void add_move_rows(Table& table);

}  // namespace twinptx::emulator::operations
