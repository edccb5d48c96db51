#include "emulator/sass/frame.h"

#include "sass/operation.h"

namespace twinptx::emulator::machine_code {
namespace {

// The first row holds all predicates.
constexpr Slot first_predicate = 3;
constexpr Slot first_uniform_predicate = first_predicate + predicate_count;
constexpr Slot first_temporary_predicate = first_uniform_predicate + predicate_count;

constexpr int most_registers = 256;

// How many of each file the code names.
std::map<RegisterFile, int> register_counts(const LinkedKernel& kernel) {
  std::map<RegisterFile, int> counts;
  const auto count = [&](const sass::Instruction& instruction) {
    if (sass::is_warpgroup_product(instruction)) {
      counts[RegisterFile::general] = most_registers;  // it names only the first of up to 128
    }
    for (const auto& operand : instruction.operands) {
      for (const auto& mention : operand.mentions) {
        if (mention.reg && mention.reg->number < most_registers) {
          auto& known = counts[mention.reg->file];
          known = std::max(known, mention.reg->number + 1);
        }
      }
    }
  };
  for (const auto& section : kernel.sections) {
    std::ranges::for_each(section.listing.instructions, count);
  }
  return counts;
}

}  // namespace

Frame::Frame(const LinkedKernel& kernel) {
  end_instruction();
  add(1);
  words_[true_predicate] = all_lanes;
  files_[RegisterFile::predicate] = {first_predicate, predicate_count};
  files_[RegisterFile::uniform_predicate] = {first_uniform_predicate, predicate_count};
  auto counts = register_counts(kernel);
  // The arguments of a system call lie in the first 12, whether or not the code names them.
  counts[RegisterFile::general] = std::max(counts[RegisterFile::general], 12);
  for (const auto file : {RegisterFile::barrier, RegisterFile::uniform, RegisterFile::general}) {
    files_[file] = {add(static_cast<unsigned>(counts[file])), counts[file]};
    // The last one that is named may be the first of several.
    add(file == RegisterFile::general ? most_operand_rows : 7);
  }
  registers_ = {first_predicate, static_cast<unsigned>(words_.size()) - first_predicate};
  zeros_ = add(most_operand_rows);
  values_[zeros_] = 0;
  values_[zeros_ + next_row] = 0;
}

Slot Frame::add(unsigned rows) {
  const auto first = static_cast<Slot>(words_.size());
  words_.resize(first + std::size_t{rows} * warp_size);
  return first;
}

Slot Frame::of(sass::Register reg) const {
  if (reg.number == sass::Register::hardwired) {
    return reg.is_predicate() ? true_predicate : zeros_;
  }
  const auto& [first, count] = files_.at(reg.file);
  if (reg.number >= count) {
    throw Error("there is no register {}{}", prefix_of(reg.file), reg.number);
  }
  return first + static_cast<Slot>(reg.number) * (reg.is_predicate() ? 1 : next_row);
}

Slot Frame::constant(std::uint64_t bits, unsigned rows) {
  assert(rows == 1 || rows == 2);
  bits &= low_bits(32 * rows);
  if (bits == 0) {
    return zeros_;
  }
  const auto [entry, is_new] = constants_.try_emplace({bits, rows});
  if (is_new) {
    entry->second = add(rows);
    for (unsigned row = 0; row < rows; ++row) {
      const Slot slot = entry->second + row * next_row;
      values_[slot] = static_cast<Word>(bits >> 32 * row);
      std::fill_n(&words_[slot], warp_size, values_[slot]);
    }
  }
  return entry->second;
}

Slot Frame::bank_words(std::uint32_t bank, std::uint32_t offset, unsigned rows) {
  const auto [entry, is_new] = bank_rows_.try_emplace({bank, offset, rows});
  if (is_new) {
    entry->second = add(rows);
    for (unsigned row = 0; row < rows; ++row) {
      bank_words_.push_back({entry->second + row * next_row, bank, offset + 4 * row});
    }
  }
  return entry->second;
}

std::optional<Word> Frame::value_of(Slot slot) const {
  const auto found = values_.find(slot);
  if (found == values_.end()) {
    return std::nullopt;
  }
  return found->second;
}

Slot Frame::hidden(std::string_view name, unsigned rows) {
  const auto [entry, is_new] = hidden_.try_emplace(name);
  if (is_new) {
    entry->second = add(rows);
  }
  return entry->second;
}

Slot Frame::temporary(unsigned rows) {
  if (const auto spare = free_.find(rows); spare != free_.end()) {
    return taken_.insert(free_.extract(spare))->second;
  }
  return taken_.emplace(rows, add(rows))->second;
}

Slot Frame::temporary_predicate() {
  assert(next_predicate_ < warp_size);
  return next_predicate_++;
}

void Frame::end_instruction() {
  free_.merge(taken_);
  next_predicate_ = first_temporary_predicate;
}

// Nothing here says which registers decide a branch, so all may.
void Frame::move_into(Code& code) && {
  code.control_slots = {registers_};
  code.bank_words = std::move(bank_words_);
  code.initial_frame = std::move(words_);
}

}  // namespace twinptx::emulator::machine_code
