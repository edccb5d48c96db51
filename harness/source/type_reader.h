// From libclang's types to their layout in memory.
#pragma once

#include <map>

#include "model/declared_types.h"
#include "source/libclang.h"

namespace twinptx::source {

// For the types of one translation unit.
class TypeReader {
 public:
  TypeReader(const Libclang& api, DeclaredTypes& table) : api_(api), table_(table) {}

  // Adds it to the table, with all that it leads to.
  TypeId read(CXType type);

 private:
  DeclaredType layout_of(CXType type);
  DeclaredType record_layout(CXType type);
  std::vector<DeclaredType::Member> base_members(CXType record);
  DeclaredType::Member field_member(CXCursor field);
  TypeId add_bytes(DeclaredKind kind, std::uint64_t bytes);

  const Libclang& api_;
  DeclaredTypes& table_;
  std::map<const void*, TypeId> known_;  // by clang's own pointer to the canonical type
  int depth_ = 0;
};

}  // namespace twinptx::source
