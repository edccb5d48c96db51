#include "sass/instruction.h"

#include "support/text.h"

namespace twinptx::sass {
namespace {

// A register and what is added to it, as in "BRX R4 -0xd0", have a blank between them.
void add_operands(std::vector<Operand>& operands, std::string_view text) {
  const auto first = text.substr(0, text.find(' '));
  if (first.size() == text.size() || !parse_register(first)) {
    operands.push_back(parse_operand(text));
    return;
  }
  operands.push_back(parse_operand(first));
  operands.push_back(parse_operand(after(text, " ")));
  operands.back().follows_blank = true;
}

bool may_be_predicate_result(const Operand& operand) {
  return operand.kind == Operand::Kind::reg && operand.reg->is_predicate() && !operand.inverted;
}

// How many of the leading operands are written.
std::size_t result_count(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  auto count = info_of(instruction.opcode).results;
  // LOP3 puts its predicate first.
  if (instruction.opcode == Opcode::lop3 && !operands.empty() &&
      may_be_predicate_result(operands[0])) {
    ++count;
  }
  // A fetch from a texture has two runs of results, and may have a predicate before them.
  if (is_in(instruction.opcode,
            std::array{Opcode::tex, Opcode::tld, Opcode::tld4, Opcode::txd, Opcode::txq})) {
    return !operands.empty() && may_be_predicate_result(operands[0]) ? 3 : 2;
  }
  // Carry predicates follow the destination, and at least two sources follow them.
  while (count > 0 && count + 2 < operands.size() && may_be_predicate_result(operands[count])) {
    ++count;
  }
  return count;
}

// Of a result, or of a store's value.
int registers_of_data(const Instruction& instruction) {
  const auto opcode_class = class_of(instruction.opcode);
  const bool reads_wide_special = instruction.opcode == Opcode::cs2r && instruction.modifiers == 0;
  if (instruction.has(Modifier::wide) || opcode_class == OpcodeClass::fp64 || reads_wide_special) {
    return 2;
  }
  if (opcode_class == OpcodeClass::load || opcode_class == OpcodeClass::store) {
    return std::max(instruction.width_bits / 32, 1);
  }
  return 1;
}

void assign_roles(Instruction& instruction) {
  const auto results = result_count(instruction);
  const auto opcode_class = class_of(instruction.opcode);
  const bool all_are_data = opcode_class == OpcodeClass::store || opcode_class == OpcodeClass::fp64;
  auto& operands = instruction.operands;
  for (std::size_t at = 0; at < operands.size(); ++at) {
    if (operands[at].has_brackets()) {
      continue;
    }
    operands[at].is_written = at < results;
    const bool is_wide_addend = instruction.has(Modifier::wide) && at + 1 == operands.size();
    if (operands[at].is_written || all_are_data || is_wide_addend) {
      operands[at].register_count = registers_of_data(instruction);
    }
  }
}

std::vector<std::string_view> parse_branch_targets(std::string_view text) {
  const auto annotation = after(text, "(*\"BRANCH_TARGETS ");
  if (annotation.empty()) {
    return {};
  }
  auto labels = split(before(annotation, "\""), ',');
  std::ranges::transform(labels, labels.begin(), trim);
  return labels;
}

}  // namespace

Instruction parse_instruction(std::string_view line) {
  const auto address = before(after(line, "/*"), "*/");
  const auto rest = trim(after(line, "*/"));
  auto text = trim(before(before(rest, ";"), "(*"));
  std::optional<Operand> guard;
  if (text.starts_with('@')) {
    guard = parse_operand(before(text.substr(1), " "));
    text = trim(after(text, " "));
  }
  Instruction instruction{parse_mnemonic(before(text, " "))};
  instruction.address = parse_integer<std::uint64_t>(address, 16).value_or(0);
  instruction.guard = std::move(guard);
  if (const auto list = trim(after(text, " ")); !list.empty()) {
    const auto parts = split(list, ',');
    instruction.operands.reserve(parts.size());
    for (const auto part : parts) {
      add_operands(instruction.operands, trim(part));
    }
  }
  instruction.branch_targets = parse_branch_targets(rest);
  assign_roles(instruction);
  return instruction;
}

bool never_runs(const Instruction& instruction) {
  const auto& guard = instruction.guard;
  return guard && guard->inverted &&
         guard->reg == Register{RegisterFile::predicate, Register::hardwired};
}

}  // namespace twinptx::sass
