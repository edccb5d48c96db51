#include "model/declared_types.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "model/symbol_name.h"

namespace twinptx {
namespace {

// `offset` lies in the value, which starts at `start`.
DeclaredScalar scalar_in_value(const DeclaredTypes& table, TypeId id, std::uint64_t start,
                               std::uint64_t offset) {
  const auto& type = table.types[id];
  if (type.kind == DeclaredKind::unknown) {
    return {};
  }
  if (type.kind == DeclaredKind::array) {
    const auto stride = table.types[type.element].bytes;
    if (stride == 0) {
      return {};
    }
    return scalar_in_value(table, type.element, offset - (offset - start) % stride, offset);
  }
  if (type.kind != DeclaredKind::record) {
    return {type.kind, start, type.bytes};
  }
  std::optional<DeclaredScalar> found;
  for (const auto& member : type.members) {
    const auto member_start = start + member.offset;
    if (offset - member_start >= table.types[member.type].bytes) {
      continue;
    }
    const auto scalar = scalar_in_value(table, member.type, member_start, offset);
    if (found && *found != scalar) {
      return {};
    }
    found = scalar;
  }
  return found.value_or(DeclaredScalar{DeclaredKind::padding, offset, 1});
}

void add_pointers(const DeclaredTypes& table, const DeclaredType::Member& value, std::size_t most,
                  std::vector<DeclaredType::Member>& pointers) {
  const auto& type = table.types[value.type];
  if (type.kind == DeclaredKind::pointer && pointers.size() < most) {
    pointers.push_back(value);
  }
  for (const auto& member : type.members) {
    add_pointers(table, {value.offset + member.offset, member.type}, most, pointers);
  }
  if (type.kind != DeclaredKind::array) {
    return;
  }
  for (std::uint64_t at = 0; at < type.bytes; at += table.types[type.element].bytes) {
    const auto count = pointers.size();
    add_pointers(table, {value.offset + at, type.element}, most, pointers);
    if (pointers.size() == count) {
      break;
    }
  }
}

}  // namespace

TypeId DeclaredTypes::add(DeclaredType type) {
  types.push_back(std::move(type));
  return types.size() - 1;
}

std::string declaration_key(std::string_view symbol) {
  const auto name = canonical_name(symbol);
  return name.name + name.parameters;
}

DeclaredScalar scalar_at(const DeclaredTypes& table, TypeId type, std::uint64_t offset) {
  const auto stride = table.types[type].bytes;
  if (stride == 0) {
    return {};
  }
  return scalar_in_value(table, type, offset - offset % stride, offset);
}

bool has_same_layout(const DeclaredTypes& table, TypeId a, TypeId b) {
  constexpr std::uint64_t most_bytes = 1 << 16;
  const auto period = std::lcm(table.types[a].bytes, table.types[b].bytes);
  if (a == b || period == 0 || period > most_bytes) {
    return a == b;
  }
  for (std::uint64_t offset = 0; offset < period; ++offset) {
    if (scalar_at(table, a, offset) != scalar_at(table, b, offset)) {
      return false;
    }
  }
  return true;
}

std::vector<DeclaredType::Member> pointers_in(const DeclaredTypes& table, TypeId type,
                                              std::size_t most) {
  std::vector<DeclaredType::Member> pointers;
  add_pointers(table, {0, type}, most, pointers);
  std::erase_if(pointers, [&](const DeclaredType::Member& pointer) {
    return scalar_at(table, type, pointer.offset).kind != DeclaredKind::pointer;
  });
  return pointers;
}

}  // namespace twinptx
