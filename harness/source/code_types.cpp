#include "source/code_types.h"

#include "source/parser.h"

namespace twinptx::source {
namespace {

TypeKind code_kind_of(CXTypeKind kind) {
  switch (kind) {
    case CXType_Void:
      return TypeKind::none;
    case CXType_Float:
    case CXType_Double:
      return TypeKind::real;
    case CXType_Pointer:
      return TypeKind::pointer;
    case CXType_LValueReference:
    case CXType_RValueReference:
      return TypeKind::reference;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
      return TypeKind::array;
    case CXType_Record:
      return TypeKind::record;
    case CXType_Enum:
      return TypeKind::integer;
    default:
      return kind >= CXType_Bool && kind <= CXType_Int128 ? TypeKind::integer : TypeKind::other;
  }
}

// Its fields, unless a constructor, a base, a union or a bit-field gives a copy another meaning.
std::vector<CXCursor> plain_fields(const Libclang& api, CXType record) {
  const auto declaration = api.type_declaration(record);
  const auto pattern = api.specialized_template(declaration);
  const auto is_special = [&](CXCursor child) {
    return child.kind == CXCursor_Constructor || child.kind == CXCursor_CXXBaseSpecifier ||
           take_text(api, api.cursor_spelling(child)) == "operator=";
  };
  if (declaration.kind == CXCursor_UnionDecl ||
      std::ranges::any_of(children_of(api, declaration), is_special) ||
      (api.is_declaration(pattern.kind) != 0 &&
       std::ranges::any_of(children_of(api, pattern), is_special))) {
    return {};
  }
  std::vector<CXCursor> fields;
  const auto visit = [](CXCursor field, CXClientData found) {
    static_cast<std::vector<CXCursor>*>(found)->push_back(field);
    return CXVisit_Continue;
  };
  api.visit_fields(record, visit, &fields);
  const auto is_odd = [&](CXCursor field) {
    const auto name = take_text(api, api.cursor_spelling(field));
    return api.bit_field_width(field) >= 0 || name.empty() || !std::ranges::all_of(name, is_word);
  };
  return std::ranges::any_of(fields, is_odd) ? std::vector<CXCursor>{} : fields;
}

}  // namespace

const CodeType* read_code_type(const Libclang& api, CXType type,
                               std::map<std::string, CodeType>& types) {
  type = api.canonical_type(type);
  const auto [entry, is_new] = types.try_emplace(take_text(api, api.type_spelling(type)));
  auto& read = entry->second;
  if (!is_new || type.kind == CXType_Invalid) {
    return &read;
  }
  read.kind = code_kind_of(type.kind);
  read.name = take_text(api, api.type_spelling(api.unqualified_type(type)));
  read.is_const = api.is_const(type) != 0;
  read.is_volatile = api.is_volatile(type) != 0;
  read.is_restrict = api.is_restrict(type) != 0;
  if (read.kind != TypeKind::other && read.kind != TypeKind::none) {
    read.bytes = std::max<std::int64_t>(api.size_of(type), 0);
    read.alignment = std::max<std::int64_t>(api.align_of(type), 0);
  }
  if (read.kind == TypeKind::array) {
    read.length = std::max<std::int64_t>(api.element_count(type), 0);
    read.element = read_code_type(api, api.element_type(type), types);
  } else if (read.kind == TypeKind::pointer || read.kind == TypeKind::reference) {
    read.element = read_code_type(api, api.pointee_type(type), types);
  } else if (read.kind == TypeKind::record && read.bytes > 0) {
    for (const auto field : plain_fields(api, type)) {
      read.members.push_back({take_text(api, api.cursor_spelling(field)),
                              read_code_type(api, api.cursor_type(field), types)});
    }
  }
  return &read;
}

}  // namespace twinptx::source
