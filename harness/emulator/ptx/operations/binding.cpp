#include "emulator/ptx/operations/binding.h"

#include "ptx/instruction.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace semantics {
namespace {

using Binder = Bound (*)(Binding&);

// For an opcode that is not in the table.
Binder family_of(const Binding& binding) {
  const auto& [base, modifiers, types] = binding.opcode;
  constexpr std::pair<std::string_view, Binder> by_name[] = {
      {"setp", bind_comparison}, {"set", bind_comparison}, {"cvt", bind_conversion},
      {"mov", bind_packing},     {"lop3", bind_lop3},      {"slct", bind_slct},
      {"mma", bind_mma},         {"wmma", bind_mma},       {"movmatrix", bind_movmatrix},
  };
  for (const auto& [name, binder] : by_name) {
    if (base == name) {
      return binder;
    }
  }
  if (base.starts_with('v')) {
    return bind_video;
  }
  if (types.size() != 1) {
    return nullptr;
  }
  if (types[0].is_float()) {
    return types[0].bits == 16 ? bind_half : bind_directed_float;
  }
  return bind_carry;
}

Bound bind_any(Binding& binding) {
  const auto is_vector = [](const auto& each) { return each.form == ptx::Operand::Form::vector; };
  const auto& operands = binding.instruction.operands;
  if (binding.opcode.base == "mul" && !operands.empty() && is_vector(operands[0])) {
    return bind_kept_product(binding);
  }
  const auto* row = opcode_table().find(binding.opcode);
  if (row != nullptr && std::ranges::none_of(operands, is_vector)) {
    binding.opcode.modifiers.clear();
    return binding.bind(row->run, row->types);
  }
  const auto binder = family_of(binding);
  return binder == nullptr ? std::nullopt : binder(binding);
}

}  // namespace

Bound Binding::bind(Run run, std::span<const std::string_view> types, U64 detail) const {
  if (!opcode.modifiers.empty() || instruction.operands.size() != types.size()) {
    return std::nullopt;
  }
  Operation operation{.run = run, .detail = detail};
  for (std::size_t at = 0; at < types.size(); ++at) {
    const auto* term = ptx::single_term(instruction, at);
    if (term == nullptr || (instruction.operands[at].offset != 0 && opcode.base != "mov")) {
      return std::nullopt;
    }
    operation.slots.at(at) =
        at == 0 ? operands.destination(*term, types[at]) : operands.source(*term, types[at]);
  }
  return operation;
}

Bound Binding::bind_alike(Run run, std::size_t count, std::string_view type, U64 detail) const {
  return bind(run, std::vector(count, type), detail);
}

void Table::add(std::string_view opcodes, std::string_view types, Run run,
                std::span<const std::string_view> carriers) {
  for (const auto opcode : split(opcodes, ' ')) {
    const auto stem = Opcode(opcode).canonical();
    for (const auto type : split(types, ' ')) {
      rows_[stem + std::string(type)] = {run, carriers};
    }
  }
}

const Table::Row* Table::find(const Opcode& opcode) const {
  const auto found = rows_.find(opcode.canonical());
  return found == rows_.end() ? nullptr : &found->second;
}

const Table& opcode_table() {
  // Never destroyed: a program may launch a kernel from the destructor of a static object.
  static const Table* const table = [] {
    auto* rows = new Table;
    for (const auto add_rows : {add_integer_rows, add_bit_rows, add_float_rows,
                                add_approximate_rows, add_move_rows, add_conversion_rows}) {
      add_rows(*rows);
    }
    return rows;
  }();
  return *table;
}

}  // namespace semantics

std::optional<Operation> bind_operation(const ptx::Instruction& instruction, Operands& operands) {
  semantics::Binding binding{instruction, operands, semantics::Opcode(instruction.spelling)};
  auto operation = semantics::bind_any(binding);
  if (operation &&
      (ptx::has_modifier(instruction, ".approx") || ptx::has_modifier(instruction, ".full"))) {
    operation->approximate = true;
  }
  return operation;
}

}  // namespace twinptx::emulator
