// Lays out the registers of machine code, and the rows of its constants.
//
// A uniform register is a row like any other, with one value in all the lanes that are running.
// Lanes that have diverged thus keep their own, whatever the order in which they run.
#pragma once

#include <map>

#include "emulator/sass/linked_kernel.h"

namespace twinptx::emulator::machine_code {

// The most registers that one operand names: the A of a DMMA.
inline constexpr unsigned most_operand_rows = 16;

inline constexpr Slot true_predicate = 0;
inline constexpr Slot false_predicate = 1;
inline constexpr Slot unused_predicate = 2;  // takes the results that go to PT
inline constexpr unsigned predicate_count = 7;

class Frame {
 public:
  explicit Frame(const LinkedKernel& kernel);

  // RZ and PT give constants. Throws Error if there is no such register.
  [[nodiscard]] Slot of(sass::Register reg) const;
  [[nodiscard]] Slot zeros() const { return zeros_; }  // as many rows as any operand has
  // Neighbouring rows.
  Slot constant(std::uint64_t bits, unsigned rows = 1);
  Slot bank_words(std::uint32_t bank, std::uint32_t offset, unsigned rows);
  // The value of a row that holds a constant which is known before the launch.
  [[nodiscard]] std::optional<Word> value_of(Slot slot) const;

  // State that no register names, by any name of the caller's. It lasts between instructions.
  Slot hidden(std::string_view name, unsigned rows = 1);

  // Free again once the instruction ends.
  Slot temporary(unsigned rows = 1);
  Slot temporary_predicate();
  void end_instruction();

  void move_into(Code& code) &&;

 private:
  struct File {
    Slot first = 0;
    int count = 0;
  };

  Slot add(unsigned rows);

  std::vector<Word> words_;
  std::map<RegisterFile, File> files_;
  Slot zeros_ = 0;
  SlotRange registers_;
  std::map<std::pair<std::uint64_t, unsigned>, Slot> constants_;
  std::map<Slot, Word> values_;
  std::map<std::array<std::uint32_t, 3>, Slot> bank_rows_;
  std::vector<BankWord> bank_words_;
  std::map<std::string_view, Slot> hidden_;
  std::multimap<unsigned, Slot> free_;  // by their number of rows, like the next
  std::multimap<unsigned, Slot> taken_;
  Slot next_predicate_ = 0;
};

}  // namespace twinptx::emulator::machine_code
