#include "sass/opcodes.h"

#include <array>

#include "support/text.h"

namespace twinptx::sass {
namespace {

struct MemoryOpcode {
  std::string_view base;
  Space space;
  bool is_store;
};

// LDC is left out: it mostly reads kernel parameters.
constexpr std::array<MemoryOpcode, 8> memory_opcodes{{
    {"LDG", Space::global, false},
    {"STG", Space::global, true},
    {"LDS", Space::shared, false},
    {"STS", Space::shared, true},
    {"LDL", Space::local, false},
    {"STL", Space::local, true},
    {"LD", Space::generic, false},
    {"ST", Space::generic, true},
}};

int width_bits(std::string_view opcode) {
  for (auto modifier : split(after(opcode, "."), '.')) {
    modifier.remove_prefix(modifier.starts_with('U') || modifier.starts_with('S') ? 1 : 0);
    if (is_one_of(modifier, {"8", "16", "64", "128", "256"})) {
      return *parse_integer<int>(modifier);
    }
  }
  return 32;
}

}  // namespace

std::optional<Access> memory_access(std::string_view opcode) {
  const auto* row = std::ranges::find(memory_opcodes, before(opcode, "."), &MemoryOpcode::base);
  if (row == memory_opcodes.end()) {
    return std::nullopt;
  }
  return Access{row->space, row->is_store, width_bits(opcode)};
}

int destination_count(std::string_view opcode) {
  const auto base = before(opcode, ".");
  if (is_one_of(base, {"BRA", "BRX", "JMP", "CALL", "RET", "EXIT", "BSYNC", "BREAK", "BAR",
                       "WARPSYNC", "NANOSLEEP"})) {
    return 0;
  }
  const bool two = base.ends_with("SETP") || base.ends_with("SETP2") ||
                   is_one_of(base, {"SHFL", "PLOP3", "UPLOP3", "ATOM", "ATOMG"});
  return two ? 2 : 1;
}

bool is_double_precision(std::string_view opcode) {
  return is_one_of(before(opcode, "."), {"DADD", "DMUL", "DFMA", "DSETP", "DMNMX"});
}

int data_registers(std::string_view opcode) {
  if (contains(opcode, ".WIDE") || is_double_precision(opcode) || opcode == "CS2R") {
    return 2;
  }
  const bool moves = contains(before(opcode, "."), "LD") || opcode.starts_with("ST");
  return moves ? std::max(width_bits(opcode) / 32, 1) : 1;
}

}  // namespace twinptx::sass
