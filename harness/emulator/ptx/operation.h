// What an instruction computes, apart from memory and control. operations/ implements this header.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/core/operation.h"
#include "ptx/module.h"

namespace twinptx::emulator {

// Gives slots to the operands of one instruction. Each `type` is a PTX type such as ".f32" or
// ".pred". Throws Error for an operand that cannot have that type.
class Operands {
 public:
  virtual ~Operands() = default;

  // Takes any term: it converts a constant to `type`, applies '!', and narrows a 64-bit register.
  // A selector, as in "%r1.b0", stays in term.text for the caller to read.
  virtual Slot source(const ptx::Term& term, std::string_view type) = 0;
  // Takes a register or "_". A 64-bit register receives a narrower result extended by its type.
  virtual Slot destination(const ptx::Term& term, std::string_view type) = 0;
  virtual Slot constant(std::uint64_t bits, std::string_view type) = 0;
  // The flag of add.cc and its kin, laid out as a predicate.
  virtual Slot carry() = 0;
  // A copy that lives as long as the decoded function.
  virtual const Slot* keep(std::span<const Slot> slots) = 0;
};

// Nothing if the instruction, or one of its modifiers, is not known here.
std::optional<Operation> bind_operation(const ptx::Instruction& instruction, Operands& operands);

// The new contents of memory after `atom` or `red`, for one element of a vector. Values are
// zero-extended, and only `cas` uses `c`. `shared` says which memory holds the element.
using AtomicFunction = std::uint64_t (*)(std::uint64_t old, std::uint64_t b, std::uint64_t c,
                                         bool shared);
// Null if it is not known.
AtomicFunction atomic_function(const ptx::Instruction& instruction);

// Where `wmma.load` and `wmma.store` find the elements of a fragment.
struct FragmentLayout {
  struct Element {
    std::uint8_t row = 0;  // in the matrix: A is m by k, B is k by n, C and D are m by n
    std::uint8_t column = 0;
  };
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned element_bits = 0;
  // Lane by lane, and within a lane from the low bits of its first register upwards.
  std::vector<Element> elements;
};
std::optional<FragmentLayout> fragment_layout(const ptx::Instruction& instruction);

// Fuses `mul` into `add` and `sub` where ptxas does. Instructions keep their indices, and registers
// may be added. Returns the indices of those that became an `fma`.
std::vector<std::size_t> contract(ptx::Function& function);

}  // namespace twinptx::emulator
