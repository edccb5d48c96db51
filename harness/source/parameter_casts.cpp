#include "source/parameter_casts.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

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

// A parameter of the kernel, or a local pointer or a callee's parameter that was made from one.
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
    visit_body(function, 0);
    return std::move(uses_);
  }

 private:
  void visit_body(CXCursor function, int depth) {
    for (const auto child : children_of(api_, function)) {
      if (child.kind == CXCursor_CompoundStmt) {
        visit(child, std::nullopt, depth);
      }
    }
  }

  // `view` is that of the outermost cast of the pointer or place that the cursor is a part of.
  // Returns the parameter that its value is made from.
  std::optional<std::size_t> visit(CXCursor cursor, std::optional<PointerView> view, int depth) {
    constexpr int deepest = 1000;
    if (cursor.kind == CXCursor_DeclRefExpr) {
      return note_use(api_.referenced_cursor(cursor), view);
    }
    const bool passes_on = is_pointer(cursor) || is_place(cursor);
    if (!passes_on) {
      view.reset();
    } else if (!view && is_explicit_cast(cursor.kind)) {
      view = view_of(cursor);
    } else if (view && !is_transparent(cursor.kind)) {
      view->is_at_start = false;
    }
    std::optional<std::size_t> origin;
    for (const auto child : children_of(api_, cursor)) {
      const auto found = depth < deepest ? visit(child, view, depth + 1) : std::nullopt;
      if (found && cursor.kind == CXCursor_CallExpr) {
        follow_argument(cursor, child, *found, depth + 1);
      }
      if (found && passes_on) {
        origin = found;
      }
    }
    if (origin && cursor.kind == CXCursor_VarDecl) {
      names_.push_back({cursor, *origin});
    }
    return origin;
  }

  // Into the user's own functions. Libraries cast in order to move values, and keep their types.
  void follow_argument(CXCursor call, CXCursor argument, std::size_t parameter, int depth) {
    const auto callee = api_.definition(call);
    const int count = api_.argument_count(callee);
    if (count <= 0 || api_.is_in_system_header(api_.cursor_location(callee)) != 0) {
      return;
    }
    // The object of a member operator is an argument, and no parameter.
    const int skipped = api_.argument_count(call) - count;
    for (int at = 0; skipped >= 0 && at < count; ++at) {
      const auto given = api_.argument(call, static_cast<unsigned>(at + skipped));
      const auto declaration = api_.argument(callee, static_cast<unsigned>(at));
      // Cursors for one expression differ in the parent through which they were found.
      const bool is_given = given.data[1] == argument.data[1];
      if (is_given && followed_.emplace(declaration.data[0], parameter).second) {
        const auto outer = std::exchange(names_, {{declaration, parameter}});
        visit_body(callee, depth);
        names_ = outer;
      }
    }
  }

  [[nodiscard]] CXType type_of(CXCursor cursor) const {
    return api_.canonical_type(api_.cursor_type(cursor));
  }

  [[nodiscard]] bool is_pointer(CXCursor cursor) const {
    const auto kind = type_of(cursor).kind;
    return kind == CXType_Pointer || kind == CXType_LValueReference;
  }

  // Whether it may be an lvalue. To read its value takes an implicit conversion, which is none.
  [[nodiscard]] bool is_place(CXCursor cursor) const {
    if (is_explicit_cast(cursor.kind)) {
      const auto children = children_of(api_, cursor);
      return type_of(cursor).kind != CXType_Void && !children.empty() &&
             !is_pointer(children.back());
    }
    return cursor.kind == CXCursor_ArraySubscriptExpr || cursor.kind == CXCursor_MemberRefExpr ||
           cursor.kind == CXCursor_UnaryOperator || cursor.kind == CXCursor_ParenExpr;
  }

  // A cast to a reference has the type that is referred to.
  PointerView view_of(CXCursor cast) {
    auto type = type_of(cast);
    if (is_pointer(cast)) {
      type = api_.pointee_type(type);
    }
    return {reader_.read(type), api_.is_const(type) != 0};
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
  std::set<std::pair<const void*, std::size_t>> followed_;  // a callee's parameter, and ours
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
