#include "sass/operand.h"

#include <charconv>

#include "support/text.h"

namespace twinptx::sass {
namespace {

struct RegisterFileRow {
  std::string_view prefix;
  std::string_view hardwired;
};

// In the order of RegisterFile.
constexpr RegisterFileRow register_files[] = {
    {"R", "RZ"}, {"UR", "URZ"}, {"P", "PT"}, {"UP", "UPT"}, {"B", ""}};

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) {
    return false;
  }
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_prefix(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) {
    return false;
  }
  text.remove_prefix(1);
  return true;
}

// Removes the letters and digits that `text` starts with, and returns them.
std::string_view take_word(std::string_view& text) {
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word));
  text.remove_prefix(word.size());
  return word;
}

// Removes "[inside]" from the start of `text`, and returns what is inside.
std::optional<std::string_view> take_brackets(std::string_view& text) {
  if (!text.starts_with('[') || !contains(text, "]")) {
    return std::nullopt;
  }
  const auto inside = before(text.substr(1), "]");
  text = after(text, "]");
  return inside;
}

// Goes word by word, so that it needs no knowledge of the operand's form.
std::vector<Mention> find_mentions(std::string_view text) {
  std::vector<Mention> mentions;
  while (!text.empty()) {
    if (text.starts_with("`(")) {
      const auto target = before(text.substr(2), ")");
      mentions.push_back({.text = text.substr(0, target.size() + 3), .target = target});
      text.remove_prefix(mentions.back().text.size());
    } else if (remove_prefix(text, '.')) {
      take_word(text);  // a suffix: the B1 of "R2.B1" selects a byte, and is no barrier register
    } else if (const auto word = take_word(text); word.empty()) {
      text.remove_prefix(1);
    } else if (const auto reg = parse_register(word); reg && reg->number != Register::hardwired) {
      mentions.push_back({.text = word, .reg = reg, .is_pair = text.starts_with(".64")});
    }
  }
  return mentions;
}

// "0x10" or "-0x10".
std::optional<std::int64_t> parse_hexadecimal(std::string_view text) {
  const bool negative = remove_prefix(text, '-');
  if (!remove_prefix(text, "0x")) {
    return std::nullopt;
  }
  const auto magnitude = parse_integer<std::uint64_t>(text, 16);
  if (!magnitude) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
}

// "-0.5", "1.175494350822287508e-38" or "+INF". Not "+QNAN", which does not give its bits.
std::optional<double> parse_real(std::string_view text) {
  remove_prefix(text, '+');
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) {
    return std::nullopt;
  }
  return value;
}

// False if the address has such a part already, or it is not understood.
bool add_address_part(Address& address, std::string_view part) {
  if (const auto offset = parse_hexadecimal(part)) {
    return std::exchange(address.offset, *offset) == 0;
  }
  const auto reg = parse_register(take_word(part));
  if (!reg) {
    return false;
  }
  if (reg->file == RegisterFile::uniform) {
    return part.empty() && !std::exchange(address.uniform, reg);
  }
  address.is_wide = remove_prefix(part, ".64");
  address.is_narrow = remove_prefix(part, ".U32");
  if (remove_prefix(part, ".X")) {
    address.scale = parse_integer<std::uint8_t>(take_word(part)).value_or(0);
    if (address.scale != 4 && address.scale != 8 && address.scale != 16) {
      return false;
    }
  }
  return part.empty() && reg->file == RegisterFile::general && !std::exchange(address.base, reg);
}

// Removes "[R2.64+UR4+-0x10]" from the start of `text`.
bool take_address(std::string_view& text, Address& address) {
  auto inside = take_brackets(text).value_or("");
  if (inside.empty()) {
    return false;
  }
  for (; !inside.empty(); inside = after(inside, "+")) {
    if (!add_address_part(address, before(inside, "+"))) {
      return false;
    }
  }
  return true;
}

// "[R1+0x8]" or "desc[UR4][R2.64]".
std::optional<Operand> parse_memory(std::string_view text) {
  Operand operand{.kind = Operand::Kind::memory};
  if (remove_prefix(text, "desc")) {
    operand.reg = parse_register(take_brackets(text).value_or(""));
    if (!operand.reg) {
      return std::nullopt;
    }
  }
  if (!take_address(text, operand.address) || !text.empty()) {
    return std::nullopt;
  }
  return operand;
}

// Removes "[0x0][0x210]" from the start of `text`.
bool take_constant(std::string_view& text, Operand& operand) {
  const auto bank = parse_hexadecimal(take_brackets(text).value_or(""));
  operand.bank = static_cast<int>(bank.value_or(0));
  remove_prefix(text, ' ');  // where a suffix follows
  return bank && take_address(text, operand.address);
}

// A register or a constant, with the signs around it.
std::optional<Operand> parse_value(std::string_view text) {
  Operand operand;
  operand.negated = remove_prefix(text, '-');
  operand.inverted = remove_prefix(text, '~') || remove_prefix(text, '!');
  operand.absolute = remove_prefix(text, '|');
  const auto word = take_word(text);
  operand.reg = parse_register(word);
  if (operand.reg) {
    operand.kind = Operand::Kind::reg;
  } else if (word == "c" && take_constant(text, operand)) {
    operand.kind = Operand::Kind::constant;
  } else {
    return std::nullopt;
  }
  if (operand.absolute && !remove_prefix(text, '|')) {
    return std::nullopt;
  }
  if (!text.empty() && (!text.starts_with('.') || contains(text, "["))) {
    return std::nullopt;
  }
  operand.suffix = text;
  return operand;
}

Operand parse_form(std::string_view text) {
  if (auto value = parse_value(text)) {
    return std::move(*value);
  }
  if (contains(text, "[")) {
    return parse_memory(text).value_or(Operand{.kind = Operand::Kind::other_address});
  }
  if (const auto integer = parse_hexadecimal(text)) {
    return {.kind = Operand::Kind::integer, .integer = *integer};
  }
  if (const auto real = parse_real(text)) {
    return {.kind = Operand::Kind::real, .real = *real};
  }
  if (text.starts_with("`(") && text.find(')') == text.size() - 1) {
    return {.kind = Operand::Kind::target};
  }
  return {};
}

}  // namespace

std::string_view prefix_of(RegisterFile file) {
  return register_files[static_cast<std::size_t>(file)].prefix;
}

std::optional<Register> parse_register(std::string_view word) {
  for (const auto& row : register_files) {
    if (!word.starts_with(row.prefix[0]) || !word.starts_with(row.prefix)) {
      continue;
    }
    const auto file = static_cast<RegisterFile>(&row - register_files);
    if (word == row.hardwired) {
      return Register{file, Register::hardwired};
    }
    if (const auto number = parse_integer<std::uint16_t>(word.substr(row.prefix.size()))) {
      return Register{file, *number};
    }
  }
  return std::nullopt;
}

Operand parse_operand(std::string_view text) {
  // Most operands are a plain register, which needs no search.
  if (const auto reg = parse_register(text)) {
    Operand operand{.kind = Operand::Kind::reg, .text = text, .reg = reg};
    if (reg->number != Register::hardwired) {
      operand.mentions.push_back({.text = text, .reg = reg});
    }
    return operand;
  }
  auto operand = parse_form(text);
  operand.text = text;
  operand.mentions = find_mentions(text);
  return operand;
}

}  // namespace twinptx::sass
