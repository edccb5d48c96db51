// How an instruction finds its Operation.
//
// Most opcodes are a row of the Table, whose scalar function gives the operands' types. Families
// with many modifiers or unusual operands have a binder instead.
#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "emulator/ptx/operation.h"
#include "emulator/ptx/operations/opcode.h"
#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics {

using Bound = std::optional<Operation>;

struct Binding {
  const ptx::Instruction& instruction;
  Operands& operands;
  Opcode opcode;  // a binder takes the modifiers that it knows

  // Operand i goes to slot i, and operand 0 is the destination. Nothing unless there is one plain
  // operand for each type, and no modifier is left.
  Bound bind(Run run, std::span<const std::string_view> types, U64 detail = 0) const;
  // The same, for an operation of `count` operands of one type.
  Bound bind_alike(Run run, std::size_t count, std::string_view type, U64 detail = 0) const;
};

template <class T>
constexpr std::string_view carrier_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return ".pred";
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? ".f32" : ".f64";
  } else {
    constexpr std::string_view names[2][4] = {{".b8", ".b16", ".b32", ".b64"},
                                              {".s8", ".s16", ".s32", ".s64"}};
    return names[std::is_signed_v<T>][std::bit_width(sizeof(T)) - 1];
  }
}

template <class Signature>
inline constexpr int carriers_of = 0;
template <class Result, class... Parameters>
inline constexpr std::array<std::string_view, 1 + sizeof...(Parameters)>
    carriers_of<Result (*)(Parameters...)>{carrier_of<Result>(), carrier_of<Parameters>()...};

class Table {
 public:
  struct Row {
    Run run = nullptr;
    std::span<const std::string_view> types;
  };

  // `opcodes` and `types` are lists, separated by blanks. Each opcode is added with each type.
  void add(std::string_view opcodes, std::string_view types, Run run,
           std::span<const std::string_view> carriers);
  template <auto function>
  void hot(std::string_view opcodes, std::string_view types) {
    add(opcodes, types, vectorised<function>(), carriers_of<decltype(function)>);
  }
  template <auto function>
  void rare(std::string_view opcodes, std::string_view types) {
    add(opcodes, types, lane_by_lane<function>, carriers_of<decltype(function)>);
  }

  const Row* find(const Opcode& opcode) const;

 private:
  std::unordered_map<std::string, Row> rows_;
};

const Table& opcode_table();

void add_integer_rows(Table& table);
void add_bit_rows(Table& table);
void add_float_rows(Table& table);
void add_approximate_rows(Table& table);
void add_move_rows(Table& table);
void add_conversion_rows(Table& table);

Bound bind_carry(Binding& binding);
Bound bind_comparison(Binding& binding);
Bound bind_conversion(Binding& binding);
Bound bind_directed_float(Binding& binding);
Bound bind_half(Binding& binding);
Bound bind_kept_product(Binding& binding);
Bound bind_lop3(Binding& binding);
Bound bind_mma(Binding& binding);
Bound bind_movmatrix(Binding& binding);
Bound bind_packing(Binding& binding);
Bound bind_slct(Binding& binding);
Bound bind_video(Binding& binding);

}  // namespace twinptx::emulator::semantics
