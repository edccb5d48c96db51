// Where the values in a PTX function come from: def-use chains, and a taint analysis over them.
// It is flow-insensitive: a register stands for everything that is ever written to it, which is
// nearly exact, since most are written once.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ptx/instruction.h"
#include "ptx/kernel.h"

namespace twinptx::analysis {

// Bits of Dataflow::origins. A value with none follows from constants alone.
enum Origin : std::uint8_t {
  from_thread = 1,
  from_launch = 2,  // block index, sizes and other special registers
  from_parameter = 4,
  from_memory = 8,
  from_library_table = 16,  // libdevice's digits of 2/pi and its coefficients
};

bool is_library_table(const ptx::Term& term);

// By register, a set of taint bits. What they mean is up to the analysis that propagates them.
using Marks = std::vector<std::uint8_t>;

struct Dataflow {
  const ptx::Body* body = nullptr;
  std::vector<std::vector<std::size_t>> writers;  // by register, instruction indices
  std::vector<std::vector<std::size_t>> readers;
  Marks origins;

  [[nodiscard]] const std::vector<ptx::Instruction>& instructions() const {
    return body->function.instructions;
  }
  // The instruction that writes the term's register, if exactly one does.
  [[nodiscard]] const ptx::Instruction* only_writer(const ptx::Term* term) const;
  // The instructions that read the register which this one writes.
  [[nodiscard]] std::span<const std::size_t> readers_of_result(
      const ptx::Instruction& instruction) const;
};

Dataflow make_dataflow(const ptx::Body& body);

// A worklist algorithm. Calls step(instruction) for every instruction, and again for the readers of
// its destinations whenever it returns true.
void iterate_to_fixed_point(const Dataflow& flow, const std::function<bool(std::size_t)>& step);

// Marks every register. transfer(instruction, marks of what it reads) gives its destinations'
// marks.
Marks propagate(const Dataflow& flow,
                const std::function<std::uint8_t(const ptx::Instruction&, std::uint8_t)>& transfer);

std::uint8_t marks_of(const Marks& marks, const ptx::Term* term);
std::uint8_t marks_of(const Marks& marks, const ptx::Operand& operand);
std::uint8_t marks_read(const Marks& marks, const ptx::Instruction& instruction);

// The call that follows a store to one of its arguments; empty for an indirect one.
std::string_view callee_of_argument(const Dataflow& flow, std::size_t store);

}  // namespace twinptx::analysis
