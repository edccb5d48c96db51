// What kind of value each store writes. The store's own type does not tell: clang 22 stores a float
// as .b32, and so does nvcc in a vector with integers. The instructions that made the value do.
#pragma once

#include <array>
#include <vector>

#include "model/stored_as.h"
#include "ptx/module.h"

namespace twinptx::ptx {

// For each byte that one thread writes, from its address on.
using StoredBytes = std::array<StoredAs, 32>;

class StoredTypes {
 public:
  explicit StoredTypes(const Function& function);

  // `store` is any instruction of the function that writes memory. Each byte has is_store.
  [[nodiscard]] StoredBytes of(const Instruction& store) const;

 private:
  // Of a register, lowest first. `none` is a zero, which is of every type.
  using Bytes = std::array<StoredAs, 8>;

  [[nodiscard]] Bytes bytes_of(const Term& term, Type type) const;
  [[nodiscard]] Bytes bytes_of(const Operand& operand, Type type) const;
  [[nodiscard]] Bytes result_of(const Instruction& instruction) const;
  // Returns whether anything was learned.
  bool assign_result(const Instruction& instruction);

  std::vector<Bytes> registers_;
};

}  // namespace twinptx::ptx
