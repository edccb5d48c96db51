// How a PTX instruction finds its Operation, among the functions of emulator/semantics.
//
// Most instructions are a row of the Table. A family with many modifiers or unusual operands has a
// binder instead, which takes the modifiers that it knows. One that is left refuses the
// instruction.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "emulator/ptx/operation.h"
#include "emulator/ptx/operations/table.h"

namespace twinptx::emulator::operations {

// Nothing if the instruction is refused.
using Bound = std::optional<Operation>;

struct Binding {
  const ptx::Instruction& instruction;
  Operands& operands;
  Modifiers untaken = instruction.modifiers;

  // Whether it was there.
  bool take(Modifier modifier);
  // Takes the first of the choices that is there, and gives its meaning.
  template <class T>
  std::optional<T> take_one(std::initializer_list<std::pair<Modifier, T>> choices) {
    for (const auto& [modifier, meaning] : choices) {
      if (take(modifier)) {
        return meaning;
      }
    }
    return std::nullopt;
  }
  // Takes ".rn", ".rz", ".rm" or ".rp".
  std::optional<Rounding> take_rounding();

  // Operand i goes to slot i, and operand 0 is the destination. Nothing unless there is one plain
  // operand for each type, and every modifier was taken.
  Bound bind(Run run, std::span<const Type> types, U64 detail = 0) const;
  // The same, for `count` operands of one type.
  Bound bind_alike(Run run, std::size_t count, Type type, U64 detail = 0) const;
};

Bound bind_carry(Binding& binding);
Bound bind_comparison(Binding& binding);
Bound bind_conversion(Binding& binding);
Bound bind_directed_float(Binding& binding);
Bound bind_extreme_of_three(Binding& binding);
Bound bind_half(Binding& binding);
Bound bind_kept_product(Binding& binding);
Bound bind_lop3(Binding& binding);
Bound bind_mma(Binding& binding);
Bound bind_movmatrix(Binding& binding);
Bound bind_packing(Binding& binding);
Bound bind_slct(Binding& binding);
Bound bind_video(Binding& binding);

}  // namespace twinptx::emulator::operations
