#include "source/type_reader.h"

#include <algorithm>

#include "source/parser.h"

namespace twinptx::source {
namespace {

// `unknown` for any other type, and for one that no tolerance is defined for.
DeclaredKind builtin_kind(CXTypeKind kind) {
  if (kind == CXType_Bool) {
    return DeclaredKind::boolean;
  }
  if (kind >= CXType_Char_U && kind <= CXType_UInt128) {
    return DeclaredKind::unsigned_integer;
  }
  if ((kind >= CXType_Char_S && kind <= CXType_Int128) || kind == CXType_Enum) {
    return DeclaredKind::signed_integer;
  }
  if (kind == CXType_Float || kind == CXType_Double || kind == CXType_Half ||
      kind == CXType_Float16) {
    return DeclaredKind::ieee;
  }
  return kind == CXType_BFloat16 ? DeclaredKind::bfloat : DeclaredKind::unknown;
}

using ListCursors = unsigned (*)(CXType, CXFieldVisitor, CXClientData);

std::vector<CXCursor> listed_cursors(ListCursors list, CXType record) {
  std::vector<CXCursor> cursors;
  const auto visit = [](CXCursor cursor, CXClientData found) {
    static_cast<std::vector<CXCursor>*>(found)->push_back(cursor);
    return CXVisit_Continue;
  };
  list(record, visit, &cursors);
  return cursors;
}

// As in `struct List { int count; float values[1]; }`, which is allocated with room for more.
bool is_open_array(const Libclang& api, CXType type) {
  return type.kind == CXType_IncompleteArray ||
         (type.kind == CXType_ConstantArray && api.element_count(type) <= 1);
}

}  // namespace

TypeId TypeReader::read(CXType type) {
  constexpr int deepest = 200;
  type = api_.canonical_type(type);
  if (type.kind == CXType_Invalid || depth_ == deepest) {
    return unknown_type;
  }
  const auto [entry, is_new] = known_.try_emplace(type.data[0], table_.types.size());
  const auto id = entry->second;
  if (is_new) {
    // It has its place and size first, since a member may point to it.
    add_bytes(DeclaredKind::unknown, std::max(api_.size_of(type), 0LL));
    ++depth_;
    auto layout = layout_of(type);
    --depth_;
    layout.bytes = table_.types[id].bytes;
    table_.types[id] = std::move(layout);
  }
  return id;
}

TypeId TypeReader::add_bytes(DeclaredKind kind, std::uint64_t bytes) {
  return table_.add({kind, bytes});
}

DeclaredType TypeReader::layout_of(CXType type) {
  switch (type.kind) {
    case CXType_Pointer:
    case CXType_LValueReference: {
      const auto pointee = api_.pointee_type(type);
      return {.kind = DeclaredKind::pointer,
              .element = read(pointee),
              .leads_to_const = api_.is_const(pointee) != 0};
    }
    case CXType_ConstantArray:
    case CXType_Vector:
    case CXType_ExtVector:
    case CXType_Complex:
      return {.kind = DeclaredKind::array, .element = read(api_.element_type(type))};
    case CXType_Record:
      return record_layout(type);
    default:
      return {.kind = builtin_kind(type.kind)};
  }
}

std::vector<DeclaredType::Member> TypeReader::base_members(CXType record) {
  std::vector<DeclaredType::Member> members;
  if (api_.visit_bases == nullptr || api_.base_offset == nullptr) {
    return members;
  }
  for (const auto base : listed_cursors(api_.visit_bases, record)) {
    const auto bits = api_.base_offset(api_.type_declaration(record), base);
    if (bits >= 0) {
      members.push_back({static_cast<std::uint64_t>(bits) / 8, read(api_.cursor_type(base))});
    }
  }
  return members;
}

DeclaredType::Member TypeReader::field_member(CXCursor field) {
  const auto first_bit = static_cast<std::uint64_t>(std::max(api_.field_offset(field), 0LL));
  const int bits = api_.bit_field_width(field);
  if (bits < 0) {
    return {first_bit / 8, read(api_.cursor_type(field)),
            take_text(api_, api_.cursor_spelling(field))};
  }
  const DeclaredType bytes{.kind = DeclaredKind::array,
                           .bytes = (first_bit % 8 + bits + 7) / 8,
                           .element = add_bytes(DeclaredKind::unsigned_integer, 1)};
  return {first_bit / 8, table_.add(bytes)};
}

DeclaredType TypeReader::record_layout(CXType type) {
  const auto name = take_text(api_, api_.cursor_spelling(api_.type_declaration(type)));
  if (name == "__half" || name == "__nv_bfloat16") {
    return {.kind = name == "__half" ? DeclaredKind::ieee : DeclaredKind::bfloat};
  }
  const auto bytes = api_.size_of(type);
  const auto fields = listed_cursors(api_.visit_fields, type);
  const bool is_open = fields.size() > 1 &&
                       is_open_array(api_, api_.canonical_type(api_.cursor_type(fields.back())));
  if (bytes <= 0 || is_open) {
    return {};
  }
  DeclaredType record{.kind = DeclaredKind::record, .members = base_members(type)};
  auto first = static_cast<std::uint64_t>(bytes);
  for (const auto field : fields) {
    first = std::min(first, record.members.emplace_back(field_member(field)).offset);
  }
  // An empty class may lie on top of another member.
  std::erase_if(record.members, [&](const DeclaredType::Member& member) {
    const auto& held = table_.types[member.type];
    return held.kind == DeclaredKind::record && held.members.empty();
  });
  // What lies before the members is no padding: a table of virtual functions, or a base class that
  // this libclang cannot list.
  for (const auto& member : record.members) {
    first = std::min(first, member.offset);
  }
  const bool is_empty = record.members.empty() && bytes == 1 && api_.visit_bases != nullptr;
  if (first == 0 || is_empty) {
    return record;
  }
  // The object may be of a derived class, whose members lie in this one's padding and beyond.
  if (api_.visit_bases != nullptr) {
    return {};
  }
  record.members.push_back({0, add_bytes(DeclaredKind::unknown, first)});
  return record;
}

}  // namespace twinptx::source
