// What an instruction computes, apart from memory and control. operations/ implements this header.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "emulator/core/operation.h"
#include "emulator/ptx/names.h"
#include "emulator/semantics/matrix.h"
#include "emulator/semantics/memory/atomic_access.h"
#include "ptx/module.h"

namespace twinptx::emulator {

// Gives slots to the operands of one instruction. Throws Error for an operand that cannot have the
// type that is asked for.
class Operands {
 public:
  virtual ~Operands() = default;

  // Takes any term: it converts a constant to `type`, applies '!', and narrows a 64-bit register.
  // A selector, as in "%r1.b0", is left for the caller to read.
  virtual Slot source(const ptx::Term& term, Type type) = 0;
  // Takes a register or "_". A 64-bit register receives a narrower result extended by its type.
  virtual Slot destination(const ptx::Term& term, Type type) = 0;
  virtual Slot constant(std::uint64_t bits, Type type) = 0;
  // The flag of add.cc and its kin, laid out as a predicate.
  virtual Slot carry() = 0;
  // A copy that lives as long as the decoded function.
  virtual const Slot* keep(std::span<const Slot> slots) = 0;
};

// Nothing if the instruction, or one of its modifiers, is not known here.
std::optional<Operation> bind_operation(const ptx::Instruction& instruction, Operands& operands);

// What `atom` or `red` does to one element. Null if it is not known.
semantics::AtomicFunction atomic_function(const ptx::Instruction& instruction);

semantics::matrix::ElementType matrix_element(Type type);

// Where `wmma.load` and `wmma.store` find the elements of a fragment. Nothing if it is not known.
std::optional<semantics::FragmentLayout> fragment_layout(const ptx::Instruction& instruction);

// Fuses `mul` into `add` and `sub` where ptxas does. Instructions keep their indices, and registers
// may be added. Returns the indices of those that became an `fma`.
std::vector<std::size_t> contract(ptx::Function& function);

}  // namespace twinptx::emulator
