// The types of kernels' parameters and of device variables, as far as they say what memory holds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace twinptx {

// An index in DeclaredTypes::types.
using TypeId = std::size_t;
inline constexpr TypeId unknown_type = 0;

enum class DeclaredKind : std::uint8_t {
  unknown,
  padding,
  boolean,
  signed_integer,
  unsigned_integer,
  ieee,
  bfloat,
  pointer,
  array,
  record,  // its members may overlap, and a byte in none of them is padding
};

struct DeclaredType {
  struct Member {
    std::uint64_t offset = 0;
    TypeId type = unknown_type;
    std::string name;  // empty for a base class
  };

  DeclaredKind kind = DeclaredKind::unknown;
  std::uint64_t bytes = 0;
  TypeId element = unknown_type;  // of an array, or what a pointer leads to
  bool leads_to_const = false;
  std::vector<Member> members;
};

struct DeclaredTypes {
  std::vector<DeclaredType> types{DeclaredType{}};
  // Both are by declaration_key.
  std::map<std::string, std::vector<TypeId>> kernels;  // their parameters
  std::map<std::string, TypeId> variables;
  // Likewise. A parameter that has no name has an empty one.
  std::map<std::string, std::vector<std::string>> parameter_names;

  TypeId add(DeclaredType type);
};

// The same under every compiler.
std::string declaration_key(std::string_view symbol);

// The scalar or pointer that holds a byte, or else the kind `padding` or `unknown`.
struct DeclaredScalar {
  DeclaredKind kind = DeclaredKind::unknown;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  bool operator==(const DeclaredScalar&) const = default;
};

// In an array of `type`.
DeclaredScalar scalar_at(const DeclaredTypes& table, TypeId type, std::uint64_t offset);

// Whether arrays of the two hold the same scalars at the same offsets.
bool has_same_layout(const DeclaredTypes& table, TypeId a, TypeId b);

// The first `most` pointers in one value of `type`, but for those in unions.
std::vector<DeclaredType::Member> pointers_in(const DeclaredTypes& table, TypeId type,
                                              std::size_t most);

}  // namespace twinptx
