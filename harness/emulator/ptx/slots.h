// Lays out a function's frame. Registers that live within one basic block share rows, which keeps
// the frames of all resident warps in the processor's cache.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "emulator/core/rows.h"
#include "emulator/ptx/flow_analysis.h"
#include "ptx/kernel.h"

namespace twinptx::emulator {

// From the slot of a 128-bit register to the row of its upper halves.
inline constexpr Slot upper_row_offset = 2 * warp_size;

// The words of a slot for a PTX type.
unsigned slot_words(Type type);
// A constant's bits as a value of `type`.
std::uint64_t constant_bits(const ptx::Term& term, Type type);

class Slots {
 public:
  Slots(const ptx::Body& body, const std::vector<RegisterUse>& uses);

  Slot of_register(std::size_t index);
  Slot constant(std::uint64_t bits, unsigned words);
  // Like a constant, for a value that the core fills in.
  Slot fixed_row(unsigned words) { return add(words); }
  // Free again once the instruction ends.
  Slot temporary(unsigned words);
  Slot carry();
  // It starts as false, and nothing else has it.
  Slot own_predicate() { return add(1); }
  void end_instruction(std::size_t instruction);
  // The slots of the registers that affect control flow, which no others share.
  [[nodiscard]] const std::vector<SlotRange>& control_slots() const { return control_slots_; }
  [[nodiscard]] const std::vector<SlotRange>& register_slots() const { return register_slots_; }
  std::vector<Word> initial_frame() && { return std::move(frame_); }

 private:
  struct Pool {
    unsigned words;
    bool affects_control;

    auto operator<=>(const Pool&) const = default;
  };

  Slot add(unsigned words);
  Slot add(Pool pool);
  Slot reuse_or_add(Pool pool);
  [[nodiscard]] Pool pool_of(std::size_t index) const;

  const ptx::Function& function_;
  const std::vector<RegisterUse>& uses_;
  std::vector<SlotRange> control_slots_;
  std::vector<SlotRange> register_slots_;
  std::vector<Word> frame_;
  Slot next_predicate_ = 0;
  std::vector<std::optional<Slot>> registers_;
  std::vector<bool> is_short_lived_;
  std::vector<std::vector<std::size_t>> dying_;  // registers, by instruction
  std::map<std::pair<std::uint64_t, unsigned>, Slot> constants_;
  std::map<Pool, std::vector<Slot>> free_;
  std::vector<std::pair<unsigned, Slot>> temporaries_;
  std::optional<Slot> carry_;
};

}  // namespace twinptx::emulator
