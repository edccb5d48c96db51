// What kind of value each store writes. The store's own type does not tell: clang 22 stores a float
// as .b32, and so does nvcc in a vector with integers. The instructions that made the value do.
// An integer is followed through a call, and through a shared or local variable that holds only
// those.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <vector>

#include "model/stored_as.h"
#include "ptx/address_bases.h"
#include "ptx/module.h"

namespace twinptx::ptx {

// For each byte that one thread writes, from its address on.
using StoredBytes = std::array<StoredAs, 32>;

// The definition of the function with that name, if there is one.
using FindFunction = std::function<std::optional<Function>(std::string_view)>;

class StoredTypes {
 public:
  explicit StoredTypes(const Function& function, const FindFunction& find_callee = {})
      : StoredTypes(function, find_callee, {}) {}

  // `store` is any instruction of the function that writes memory. Each byte has is_store.
  [[nodiscard]] StoredBytes of(const Instruction& store) const;

 private:
  // Of a register, lowest first. `none` is a zero, which is of every type.
  using Bytes = std::array<StoredAs, 8>;

  using Variables = std::set<AddressBase>;

  // `integers` are parameters.
  StoredTypes(const Function& function, const FindFunction& find_callee, Variables integers);

  void assign_results(const Function& function);
  [[nodiscard]] Variables given_only_integers(const Function& function) const;
  [[nodiscard]] bool returns_integer(const Instruction& call, const Function& callee) const;
  [[nodiscard]] bool is_integer_load(const Instruction& instruction) const;
  [[nodiscard]] Bytes bytes_of(const Term& term, Type type) const;
  [[nodiscard]] Bytes bytes_of(const Operand& operand, Type type) const;
  [[nodiscard]] Bytes result_of(const Instruction& instruction) const;
  // Returns whether anything was learned.
  bool assign_result(const Instruction& instruction);

  AddressBases bases_;
  Variables integers_;  // those that hold nothing else
  std::vector<Bytes> registers_;
};

}  // namespace twinptx::ptx
