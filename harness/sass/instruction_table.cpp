#include "sass/instruction_table.h"

#include <set>

#include "support/text.h"

namespace twinptx::sass {
namespace {

constexpr std::size_t word_bytes = 16;

std::string_view spelling_in(std::string_view text) {
  return before(text.starts_with('@') ? trim(after(text, " ")) : text, " ");
}

bool has_relative_target(std::string_view spelling) {
  return is_one_of(before(spelling, "."), {"BRA", "BSSY"}) || spelling.starts_with("CALL.REL") ||
         spelling.starts_with("RET.REL") || spelling.starts_with("WARPSYNC.COLLECTIVE");
}

bool needs_its_cubin(std::string_view spelling) {
  return is_one_of(before(spelling, "."),
                   {"BRX", "BRXU", "JMP", "JMX", "JMXU", "LEPC", "CALL", "RET"});
}

// "0x1a0" or "-0x1a0".
std::optional<std::int64_t> printed_address(std::string_view text) {
  const auto size = parse_integer<std::uint64_t>(after(text, "0x"), 16);
  if (!size) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(text.starts_with('-') ? -*size : *size);
}

}  // namespace

void InstructionTable::add(std::string_view code) {
  for (; code.size() >= word_bytes; code.remove_prefix(word_bytes)) {
    if (const auto word = code.substr(0, word_bytes); entries_.try_emplace(word).second) {
      distinct_ += word;
    }
  }
}

void InstructionTable::read(std::string_view text) {
  for (const auto line : split_lines(text)) {
    const auto address = parse_integer(before(after(line, "/*"), "*/"), 16);
    if (!address || *address < 0 || *address >= std::ssize(distinct_) ||
        *address % word_bytes != 0) {
      continue;
    }
    auto& entry = entries_.at(std::string_view(distinct_).substr(*address, word_bytes));
    const auto instruction = trim(before(after(line, "*/"), ";"));
    const auto spelling = spelling_in(instruction);
    const auto last = instruction.rfind(' ') + 1;
    const auto target = printed_address(instruction.substr(last));
    const bool calls_register = spelling.starts_with("CALL") && contains(instruction, " R");
    if (has_relative_target(spelling) && target && !calls_register) {
      entry = {std::string(instruction.substr(0, last)), *target - *address};
    } else if (!has_relative_target(spelling) && !needs_its_cubin(spelling)) {
      entry.text = instruction;
    }
  }
}

std::optional<std::string> InstructionTable::section_text(std::string_view symbol,
                                                          std::string_view code) const {
  std::vector<const Entry*> entries;
  std::set<std::int64_t> targets;
  for (std::int64_t address = 0; address < std::ssize(code); address += word_bytes) {
    const auto entry = entries_.find(code.substr(address, word_bytes));
    if (entry == entries_.end() || entry->second.text.empty()) {
      return std::nullopt;
    }
    entries.push_back(&entry->second);
    if (const auto distance = entry->second.distance) {
      targets.insert(address + *distance);
    }
  }
  if (!targets.empty() && (*targets.begin() < 0 || *targets.rbegin() >= std::ssize(code))) {
    return std::nullopt;
  }
  auto text = fmt::format("\t.section\t.text.{},\"ax\",@progbits\n", symbol);
  auto out = std::back_inserter(text);
  std::int64_t address = 0;
  for (const auto* entry : entries) {
    if (targets.contains(address)) {
      fmt::format_to(out, ".L_x_{}:\n", address);
    }
    fmt::format_to(out, "/*{:04x}*/ {}", address, entry->text);
    if (entry->distance) {
      fmt::format_to(out, "`(.L_x_{})", address + *entry->distance);
    }
    text += " ;\n";
    address += word_bytes;
  }
  return text;
}

}  // namespace twinptx::sass
