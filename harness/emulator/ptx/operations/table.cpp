#include "emulator/ptx/operations/table.h"

#include <algorithm>
#include <cassert>

namespace twinptx::emulator::operations {

[[gnu::noinline]] void Table::add(const Stem& stem, LastTypes types, Run run,
                                  std::span<const Type> operands) {
  const auto index = static_cast<std::size_t>(stem.opcode);
  rows_.resize(std::max(rows_.size(), index + 1));
  for (const auto type : types) {
    Row row{stem.modifiers, {stem.first_type, type}, run, operands};
    if (stem.first_type == Type::none) {
      row.types = {type};
    }
    assert(find(stem.opcode, row.modifiers, row.types) == nullptr);
    rows_[index].push_back(row);
  }
}

const Table::Row* Table::find(Opcode opcode, const Modifiers& modifiers,
                              const ptx::Types& types) const {
  const auto index = static_cast<std::size_t>(opcode);
  if (index >= rows_.size()) {
    return nullptr;
  }
  for (const auto& row : rows_[index]) {
    if (row.types == types && row.modifiers == modifiers) {
      return &row;
    }
  }
  return nullptr;
}

const Table& opcode_table() {
  // Never destroyed: a program may launch a kernel from the destructor of a static object.
  static const Table* const table = [] {
    auto* rows = new Table;
    for (const auto add_rows : {add_approximate_rows, add_bit_rows, add_conversion_rows,
                                add_float_rows, add_integer_rows, add_move_rows}) {
      add_rows(*rows);
    }
    return rows;
  }();
  return *table;
}

}  // namespace twinptx::emulator::operations
