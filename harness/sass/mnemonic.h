// What precedes an instruction's operands, such as "LDG.E.128.CONSTANT", taken apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/facts.h"

namespace twinptx::sass {

enum class Opcode : std::uint8_t {
  unknown,
#define TWINPTX_SASS_OPCODE(name, spelling, results, opcode_class, space) name,
#include "sass/tables/opcodes.def"
#undef TWINPTX_SASS_OPCODE
};

enum class OpcodeClass : std::uint8_t {
  other,
  load,   // its result has the width that a modifier gives
  store,  // likewise its value
  fp64,   // every register operand is a pair
  atomic,
  barrier,
  fence,
  branch,  // to the labels that it names
  leave,   // ends the function or the thread
};

struct OpcodeInfo {
  std::string_view name;
  std::size_t results = 1;
  OpcodeClass opcode_class = OpcodeClass::other;
  std::optional<Space> space;  // of a plain load or store
};

const OpcodeInfo& info_of(Opcode opcode);
inline OpcodeClass class_of(Opcode opcode) { return info_of(opcode).opcode_class; }

enum class Modifier : std::uint8_t {
#define TWINPTX_SASS_MODIFIER(name, spelling, width_bits) name,
#include "sass/tables/modifiers.def"
#undef TWINPTX_SASS_MODIFIER
  unknown,
};

struct Mnemonic {
  std::string_view spelling;
  Opcode opcode = Opcode::unknown;
  std::uint64_t modifiers = 0;  // a bit for each Modifier
  int width_bits = 32;          // by the first modifier that is a width

  [[nodiscard]] bool has(Modifier modifier) const {
    return (modifiers >> static_cast<unsigned>(modifier) & 1) != 0;
  }
};

// The result views `spelling`.
Mnemonic parse_mnemonic(std::string_view spelling);

// A plain load or store. Atomics, matrix loads and asynchronous copies are neither.
std::optional<Access> memory_access(const Mnemonic& mnemonic);

}  // namespace twinptx::sass
