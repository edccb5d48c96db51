#include "emulator/ptx/operations/opcode.h"

#include <algorithm>
#include <bit>

namespace twinptx::emulator::semantics {

const Type* find_type(std::string_view name) {
  using enum Type::Kind;
  static constexpr Type types[] = {
      {".b32", bits, 32},
      {".b64", bits, 64},
      {".b1", bits, 1},
      {".b8", bits, 8},
      {".b16", bits, 16},
      {".b128", bits, 128},
      {".u32", unsigned_integer, 32},
      {".u64", unsigned_integer, 64},
      {".u2", unsigned_integer, 2},
      {".u4", unsigned_integer, 4},
      {".u8", unsigned_integer, 8},
      {".u16", unsigned_integer, 16},
      {".u16x2", unsigned_integer, 16, 2},
      {".s32", signed_integer, 32},
      {".s64", signed_integer, 64},
      {".s2", signed_integer, 2},
      {".s4", signed_integer, 4},
      {".s8", signed_integer, 8},
      {".s16", signed_integer, 16},
      {".s16x2", signed_integer, 16, 2},
      {".f32", floating, 32},
      {".f64", floating, 64},
      {".tf32", floating, 32},
      {".f16", floating, 16},
      {".f16x2", floating, 16, 2},
      {".bf16", floating, 16},
      {".bf16x2", floating, 16, 2},
      {".e4m3", floating, 8},
      {".e4m3x2", floating, 8, 2},
      {".e5m2", floating, 8},
      {".e5m2x2", floating, 8, 2},
      {".pred", predicate, 1},
  };
  const auto* const found = std::ranges::find(types, name, &Type::name);
  return found == std::end(types) ? nullptr : found;
}

std::string_view Type::carrier() const {
  if (name == ".f32" || name == ".f64" || name == ".pred" ||
      (is_signed() && count == 1 && bits >= 8)) {
    return name;
  }
  constexpr std::string_view untyped[] = {".b8", ".b16", ".b32", ".b64", ".b128"};
  return untyped[std::bit_width(bits * count / 16)];
}

Opcode::Opcode(std::string_view text) {
  constexpr std::string_view ends = ". \t\r\n";
  base = text.substr(0, text.find_first_of(ends));
  for (auto at = text.find('.'); at != std::string_view::npos; at = text.find('.', at + 1)) {
    const auto word = text.substr(at, text.find_first_of(ends, at + 1) - at);
    if (const auto* type = find_type(word)) {
      types.push_back(*type);
    } else {
      modifiers.push_back(word);
    }
  }
}

bool Opcode::take(std::string_view modifier) { return std::erase(modifiers, modifier) != 0; }

std::optional<unsigned> Opcode::take_one(Names choices) {
  for (unsigned index = 0; const auto choice : choices) {
    if (take(choice)) {
      return index;
    }
    ++index;
  }
  return std::nullopt;
}

std::string Opcode::canonical() const {
  auto sorted = modifiers;
  std::ranges::sort(sorted);
  std::string text(base);
  for (const auto modifier : sorted) {
    text += modifier;
  }
  for (const auto& type : types) {
    text += type.name;
  }
  return text;
}

Format format_of(const Type& type) {
  switch (type.bits) {
    case 8:
      return type.name.starts_with(".e4") ? e4m3_format : e5m2_format;
    case 16:
      return type.name.starts_with(".bf") ? bf16_format : f16_format;
    case 32:
      return type.name == ".tf32" ? tf32_format : f32_format;
    default:
      return f64_format;
  }
}

}  // namespace twinptx::emulator::semantics
