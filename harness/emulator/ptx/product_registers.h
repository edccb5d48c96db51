// Follows the registers of wgmma, to tell when a wait or a fence is missing (PTX ISA 9.7.15.7).
//
// Compilers know nothing of a product's being asynchronous. They copy its registers and spill them,
// and they move arithmetic above the wait and below the fence. ptxas puts all that right. So a copy
// or arithmetic only passes on that a value is in flight, and the finding comes where that value
// has an effect. And a write needs a new fence only if it cannot have stood before the last one in
// the source.
#pragma once

#include <vector>

#include "emulator/core/code.h"
#include "emulator/core/warp_access.h"
#include "emulator/ptx/names.h"
#include "ptx/module.h"

namespace twinptx::emulator {

class ProductRegisters {
 public:
  explicit ProductRegisters(const ptx::Function& function);

  // Whether the instruction needs before(). A wgmma does not.
  [[nodiscard]] bool concerns(const ptx::Instruction& instruction) const;

  // What has to run before such an instruction. `generic` is the address of a store that has one.
  [[nodiscard]] Action before(const ptx::Instruction& instruction,
                              std::optional<AddressOperand> generic) const;
  // Issues a wgmma by `issue`, with the checks and the notes that its registers need.
  [[nodiscard]] Action around(const ptx::Instruction& product, Action issue) const;

 private:
  [[nodiscard]] bool includes(std::size_t index) const { return numbers_[index] != no_register; }
  void add(const ptx::Operand& operand);
  void add_results();
  void add_copied_sources();
  [[nodiscard]] std::vector<std::uint32_t> numbers_in(std::span<const ptx::Operand> operands) const;

  const ptx::Function& function_;
  std::vector<std::uint32_t> numbers_;  // by register: its place among those that are followed
  std::uint32_t count_ = 0;
};

// wgmma.fence and wgmma.wait_group, as far as these checks go.
void note_product_fence(Warp& warp);
void note_product_wait(Warp& warp);

}  // namespace twinptx::emulator
