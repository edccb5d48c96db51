// An opcode taken apart. ptxas accepts modifiers in any order, but the order of types matters.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics {

using Names = std::initializer_list<std::string_view>;

struct Type {
  enum class Kind : unsigned char { bits, unsigned_integer, signed_integer, floating, predicate };
  std::string_view name;
  Kind kind = Kind::bits;
  unsigned bits = 0;   // of one element
  unsigned count = 1;  // 2 for ".f16x2" and its kin

  bool is_float() const { return kind == Kind::floating; }
  bool is_signed() const { return kind == Kind::signed_integer; }
  // What to ask Operands for.
  std::string_view carrier() const;
};

// Null if `name` is no type.
const Type* find_type(std::string_view name);

// Of one element of a floating-point type.
Format format_of(const Type& type);

struct Opcode {
  explicit Opcode(std::string_view text);

  // These remove what they find, so that what is left at the end is unknown.
  bool take(std::string_view modifier);
  // The index of the first choice that is present.
  std::optional<unsigned> take_one(Names choices);

  // One spelling for all orders of the modifiers.
  std::string canonical() const;

  std::string_view base;
  std::vector<std::string_view> modifiers;  // with their dots, in their order
  std::vector<Type> types;
};

}  // namespace twinptx::emulator::semantics
