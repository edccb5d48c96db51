#include "source/parameter_casts.h"

#include <algorithm>
#include <optional>

#include "source/parser.h"

namespace twinptx::source {
namespace {

// A type through which the body can write to what a parameter leads to.
struct PointerView {
  TypeId element = unknown_type;
  bool is_const = false;
  bool is_at_start = true;  // no offset was added before the cast
};

struct ParameterUses {
  std::vector<PointerView> views;
  bool has_plain_use = false;
};

// A parameter, or a local pointer that was made from one.
struct PointerName {
  CXCursor declaration;
  std::size_t parameter = 0;
  bool is_parameter = false;
};

bool is_explicit_cast(CXCursorKind kind) {
  return kind == CXCursor_CStyleCastExpr || kind == CXCursor_CXXStaticCastExpr ||
         kind == CXCursor_CXXReinterpretCastExpr || kind == CXCursor_CXXFunctionalCastExpr ||
         kind == CXCursor_CXXConstCastExpr;
}

class UseFinder {
 public:
  UseFinder(const Libclang& api, TypeReader& reader, const std::vector<CXCursor>& parameters)
      : api_(api), reader_(reader), uses_(parameters.size()) {
    for (std::size_t at = 0; at < parameters.size(); ++at) {
      names_.push_back({parameters[at], at, true});
    }
  }

  std::vector<ParameterUses> in(CXCursor function) && {
    for (const auto child : children_of(api_, function)) {
      if (child.kind == CXCursor_CompoundStmt) {
        visit(child, std::nullopt, 0);
      }
    }
    return std::move(uses_);
  }

 private:
  // `view` is that of the outermost cast of the pointer that the cursor is a part of. Returns the
  // parameter that its value is made from.
  std::optional<std::size_t> visit(CXCursor cursor, std::optional<PointerView> view, int depth) {
    constexpr int deepest = 1000;
    if (cursor.kind == CXCursor_DeclRefExpr) {
      return note_use(api_.referenced_cursor(cursor), view);
    }
    const auto type = api_.canonical_type(api_.cursor_type(cursor));
    const bool is_pointer = type.kind == CXType_Pointer && cursor.kind != CXCursor_CallExpr;
    const bool is_place =
        cursor.kind == CXCursor_ArraySubscriptExpr || cursor.kind == CXCursor_MemberRefExpr;
    if (!is_pointer && !is_place) {
      view.reset();
    } else if (!view && is_pointer && is_explicit_cast(cursor.kind)) {
      const auto pointee = api_.pointee_type(type);
      view = PointerView{reader_.read(pointee), api_.is_const(pointee) != 0};
    } else if (view && !is_transparent(cursor.kind)) {
      view->is_at_start = false;
    }
    std::optional<std::size_t> origin;
    for (const auto child : children_of(api_, cursor)) {
      const auto found = depth < deepest ? visit(child, view, depth + 1) : std::nullopt;
      if (found && (is_pointer || is_place)) {
        origin = found;
      }
    }
    if (origin && cursor.kind == CXCursor_VarDecl) {
      names_.push_back({cursor, *origin});
    }
    return origin;
  }

  // libclang calls an implicit conversion an unexposed expression.
  static bool is_transparent(CXCursorKind kind) {
    return kind == CXCursor_UnexposedExpr || kind == CXCursor_ParenExpr || is_explicit_cast(kind);
  }

  std::optional<std::size_t> note_use(CXCursor declaration, std::optional<PointerView> view) {
    const auto name = std::ranges::find_if(names_, [&](const PointerName& each) {
      return api_.is_same_cursor(each.declaration, declaration) != 0;
    });
    if (name == names_.end()) {
      return std::nullopt;
    }
    auto& uses = uses_[name->parameter];
    if (view) {
      view->is_at_start = view->is_at_start && name->is_parameter;
      uses.views.push_back(*view);
    } else if (name->is_parameter) {
      uses.has_plain_use = true;
    }
    return name->parameter;
  }

  const Libclang& api_;
  TypeReader& reader_;
  std::vector<PointerName> names_;
  std::vector<ParameterUses> uses_;
};

// The one scalar that the type is made of, with no padding.
std::optional<DeclaredScalar> only_scalar(const DeclaredTypes& table, TypeId type) {
  constexpr std::uint64_t most_bytes = 1 << 16;
  const auto first = scalar_at(table, type, 0);
  const auto bytes = table.types[type].bytes;
  if (first.bytes == 0 || bytes > most_bytes) {
    return std::nullopt;
  }
  for (std::uint64_t at = 0; at < bytes; at += first.bytes) {
    if (scalar_at(table, type, at) != DeclaredScalar{first.kind, at, first.bytes}) {
      return std::nullopt;
    }
  }
  return first;
}

bool is_integer_kind(DeclaredKind kind) {
  return kind == DeclaredKind::signed_integer || kind == DeclaredKind::unsigned_integer;
}

// Whether the view leaves `element` the type of the memory.
bool keeps_type(const DeclaredTypes& table, TypeId element, const PointerView& view) {
  const auto own = only_scalar(table, element);
  if (has_same_layout(table, element, view.element)) {
    return view.is_at_start || own || element == view.element;
  }
  const auto viewed = only_scalar(table, view.element);
  if (!own || !viewed) {
    return false;
  }
  if (is_integer_kind(own->kind)) {
    return is_integer_kind(viewed->kind);
  }
  // Numbers are moved several at a time as any vector, or as a wider integer.
  const auto view_bytes = table.types[view.element].bytes;
  return view_bytes > own->bytes && (view_bytes > viewed->bytes || is_integer_kind(viewed->kind));
}

bool is_raw_memory(const DeclaredType& element) {
  return element.bytes <= 1 &&
         (element.kind == DeclaredKind::unknown || is_integer_kind(element.kind));
}

TypeId element_in_use(const DeclaredTypes& table, TypeId declared, const ParameterUses& uses) {
  auto element = declared;
  const auto& first = uses.views.front();
  if (is_raw_memory(table.types[declared]) && !uses.has_plain_use) {
    element = first.element;
    const bool starts_there = std::ranges::all_of(uses.views, &PointerView::is_at_start);
    if (!starts_there && !only_scalar(table, element)) {
      return unknown_type;
    }
    const auto is_alike = [&](const auto& view) {
      return has_same_layout(table, element, view.element);
    };
    return std::ranges::all_of(uses.views, is_alike) ? element : unknown_type;
  }
  const auto keeps = [&](const auto& view) { return keeps_type(table, element, view); };
  return std::ranges::all_of(uses.views, keeps) ? element : unknown_type;
}

TypeId type_in_use(DeclaredTypes& table, TypeId declared, ParameterUses uses) {
  std::erase_if(uses.views, [](const PointerView& view) { return view.is_const; });
  if (uses.views.empty()) {
    return declared;
  }
  auto type = table.types[declared];
  if (type.kind == DeclaredKind::pointer) {
    type.element = element_in_use(table, type.element, uses);
    type.leads_to_const = false;
    return table.add(type);
  }
  // Which of a struct's pointers was cast is not followed, so each view must suit one of them.
  const auto pointers = pointers_in(table, declared, type.bytes);
  const auto suits_one = [&](const PointerView& view) {
    return std::ranges::any_of(pointers, [&](const DeclaredType::Member& pointer) {
      const auto element = table.types[pointer.type].element;
      return is_raw_memory(table.types[element]) || keeps_type(table, element, view);
    });
  };
  return std::ranges::all_of(uses.views, suits_one) ? declared : unknown_type;
}

}  // namespace

std::vector<TypeId> parameter_types(const Libclang& api, CXCursor kernel, TypeReader& reader,
                                    DeclaredTypes& table) {
  std::vector<CXCursor> parameters(std::max(api.argument_count(kernel), 0));
  for (unsigned at = 0; at < parameters.size(); ++at) {
    parameters[at] = api.argument(kernel, at);
  }
  const auto uses = UseFinder(api, reader, parameters).in(kernel);
  // The function's type has `float*` where a parameter is declared as `float[]`.
  const auto signature = api.canonical_type(api.cursor_type(kernel));
  std::vector<TypeId> types;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const auto declared = reader.read(api.argument_type(signature, static_cast<unsigned>(at)));
    types.push_back(type_in_use(table, declared, uses[at]));
  }
  return types;
}

}  // namespace twinptx::source
