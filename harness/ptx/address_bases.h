// Which variable an address lies in, where the arithmetic of one function shows that.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ptx/module.h"

namespace twinptx::ptx {

struct AddressBase {
  std::optional<std::size_t> variable;  // in Function::variables; none at file scope
  std::string_view name;

  auto operator<=>(const AddressBase&) const = default;
};

class AddressBases {
 public:
  explicit AddressBases(const Function& function);

  // Of its first operand in brackets. None if that may lie in several, or comes from elsewhere.
  [[nodiscard]] std::optional<AddressBase> of(const Instruction& access) const;

 private:
  [[nodiscard]] std::optional<AddressBase> base_of(const Term& term) const;
  // Returns whether anything was learned.
  bool assign_result(const Instruction& instruction);

  std::vector<std::optional<AddressBase>> registers_;  // one with no name stands for several
};

}  // namespace twinptx::ptx
