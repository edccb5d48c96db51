#include "emulator/sass/excerpt.h"

#include <set>

namespace twinptx::emulator::machine_code {
namespace {

using RegisterSet = std::set<std::pair<RegisterFile, int>>;

// Addresses are left out, since what matters is the value.
RegisterSet registers_of(const sass::Instruction& instruction, bool written) {
  RegisterSet registers;
  for (const auto& operand : instruction.operands) {
    if (operand.kind != OperandKind::reg || operand.mentions.empty() ||
        operand.is_written != written) {
      continue;
    }
    const int count = operand.reg->is_predicate() ? 1 : operand.register_count;
    for (int at = 0; at < count; ++at) {
      registers.emplace(operand.reg->file, operand.reg->number + at);
    }
  }
  return registers;
}

std::string text_of(const sass::Instruction& instruction) {
  std::string text = fmt::format("/*{:04x}*/ ", instruction.address);
  if (instruction.guard) {
    text += fmt::format("@{} ", instruction.guard->text);
  }
  text += instruction.spelling;
  for (const auto& operand : instruction.operands) {
    const bool is_first = &operand == instruction.operands.data();
    text += is_first || operand.follows_blank ? " " : ", ";
    text += replace_all(operand.text, ".reuse", "");
  }
  return text;
}

}  // namespace

Strings excerpt(const LinkedKernel& kernel, std::size_t instruction) {
  const auto section =
      std::prev(std::ranges::upper_bound(kernel.sections, instruction, {}, &LinkedSection::first));
  const auto& instructions = section->listing.instructions;
  auto at = instruction - section->first;
  Strings lines{text_of(instructions.at(at))};
  auto wanted = registers_of(instructions[at], false);
  while (at-- > 0 && lines.size() < most_excerpt_lines) {
    const auto& earlier = instructions[at];
    const auto written = registers_of(earlier, true);
    if (std::ranges::none_of(written, [&](const auto& reg) { return wanted.contains(reg); })) {
      continue;
    }
    if (!earlier.guard) {
      std::erase_if(wanted, [&](const auto& reg) { return written.contains(reg); });
    } else if (earlier.guard->reg) {
      wanted.emplace(earlier.guard->reg->file, earlier.guard->reg->number);
    }
    wanted.merge(registers_of(earlier, false));
    lines.push_back(text_of(earlier));
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace twinptx::emulator::machine_code
