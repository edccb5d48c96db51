// What kind of value each load reads. Its own type does not tell: clang loads floats as .b32, and a
// pointer is a .u64 like any other. The instructions that take the value do.
#pragma once

#include <array>
#include <vector>

#include "model/used_as.h"
#include "ptx/module.h"

namespace twinptx::ptx {

// For each byte that one thread reads, from its address on.
using LoadedBytes = std::array<UsedAs, 32>;

class LoadedTypes {
 public:
  explicit LoadedTypes(const Function& function);

  // `load` is any instruction of the function that reads memory.
  [[nodiscard]] LoadedBytes of(const Instruction& load) const;

 private:
  using Bytes = std::array<UsedAs, 8>;  // of a register, lowest first
  // Whether a register can be the pointer in a sum of a pointer and an offset.
  enum class Origin : std::uint8_t { offset, loaded, address };

  [[nodiscard]] Origin origin_of(const Instruction& instruction, std::size_t operand) const;
  [[nodiscard]] Origin origin_of_result(const Instruction& instruction) const;
  void find_origins(const Function& function);

  [[nodiscard]] Bytes uses_of_result(const Instruction& instruction) const;
  void mark(const Term& term, const Bytes& uses);
  void mark(const Instruction& instruction, std::size_t operand, const Bytes& uses);
  void mark_operands(const Instruction& instruction);
  void mark_memory_operands(const Instruction& instruction);
  void mark_moved(const Instruction& move, const Bytes& result);
  void mark_address_sum(const Instruction& sum);

  std::vector<Origin> origins_;
  std::vector<Bytes> registers_;
  bool has_learned_ = false;
};

}  // namespace twinptx::ptx
