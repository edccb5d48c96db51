// The types and state spaces of PTX (PTX ISA chapter 5).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace twinptx::ptx {

enum class Type : std::uint8_t {
  none,  // also an opaque type, such as ".texref"
#define TWINPTX_TYPE(name, kind, bits, elements) name,
#include "ptx/tables/types.def"
#undef TWINPTX_TYPE
};

enum class TypeKind : std::uint8_t {
  untyped,
  unsigned_integer,
  signed_integer,
  floating,
  predicate,
};

struct TypeInfo {
  std::string_view name;
  TypeKind kind = TypeKind::untyped;
  unsigned element_bits = 0;
  unsigned elements = 1;
};

inline constexpr TypeInfo type_table[] = {
    {},
#define TWINPTX_TYPE(name, kind, bits, elements) {"." #name, TypeKind::kind, bits, elements},
#include "ptx/tables/types.def"
#undef TWINPTX_TYPE
};

constexpr const TypeInfo& info_of(Type type) { return type_table[static_cast<std::size_t>(type)]; }
// With its dot.
constexpr std::string_view name_of(Type type) { return info_of(type).name; }
constexpr bool is_float(Type type) { return info_of(type).kind == TypeKind::floating; }
constexpr bool is_signed(Type type) { return info_of(type).kind == TypeKind::signed_integer; }
// Whether it packs two elements, as ".f16x2" does.
constexpr bool is_pair(Type type) { return info_of(type).elements == 2; }
constexpr unsigned element_bits(Type type) { return info_of(type).element_bits; }
// Of all its elements. 0 for a predicate and for a type of less than a byte.
constexpr int type_bytes(Type type) {
  return static_cast<int>(element_bits(type) / 8 * info_of(type).elements);
}

// `word` has its dot. Type::none if it is no type.
Type find_type(std::string_view word);

enum class StateSpace : std::uint8_t { generic, reg, param, local, shared, global, constant, tex };

// As a declaration spells it, with its dot. Empty for StateSpace::generic.
std::string_view name_of(StateSpace space);
// StateSpace::generic if `word` is no state space.
StateSpace find_state_space(std::string_view word);

}  // namespace twinptx::ptx
