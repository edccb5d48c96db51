// Lays out a function's frame. Registers that live within one basic block share rows, which keeps
// the frames of all resident warps in the processor's cache.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "emulator/rows.h"
#include "ptx/kernel.h"

namespace twinptx::emulator {

// The words of a slot for a PTX type.
unsigned slot_words(std::string_view type);
// A constant's bits as a value of `type`.
std::uint64_t constant_bits(const ptx::Term& term, std::string_view type);

class Slots {
 public:
  explicit Slots(const ptx::Body& body);

  Slot of_register(std::size_t index);
  Slot constant(std::uint64_t bits, unsigned words);
  // Free again once the instruction ends.
  Slot temporary(unsigned words);
  Slot carry();
  void end_instruction(std::size_t instruction);
  std::vector<Word> initial_frame() && { return std::move(frame_); }

 private:
  Slot add(unsigned words);
  Slot reuse_or_add(unsigned words);

  const ptx::Function& function_;
  std::vector<Word> frame_;
  Slot next_predicate_ = 0;
  std::vector<std::optional<Slot>> registers_;
  std::vector<bool> is_short_lived_;
  std::vector<std::vector<std::size_t>> dying_;  // registers, by instruction
  std::map<std::pair<std::uint64_t, unsigned>, Slot> constants_;
  std::map<unsigned, std::vector<Slot>> free_;
  std::vector<std::pair<unsigned, Slot>> temporaries_;
  std::optional<Slot> carry_;
};

}  // namespace twinptx::emulator
