#include "source/pointer_uses.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "source/parser.h"

namespace twinptx::source {
namespace {

// How the value or the place of an expression is made from a parameter of the kernel.
struct Origin {
  std::size_t parameter = 0;
  std::optional<PointerView> view;  // of the outermost cast so far, until it is noted
  std::optional<TypeId> source;     // see PointerView; known from the first cast on
  bool is_parameter = false;        // it comes through no other variable
  bool is_at_start = false;
  bool is_integer = false;  // as in (uintptr_t)pointer + 16
  bool was_held = false;
};
using Origins = std::vector<Origin>;

// The variables of one function that are made from parameters of the kernel.
struct FunctionNames {
  std::vector<std::pair<CXCursor, Origin>> variables;
  Origins object;                   // *this
  std::optional<CXCursor> creator;  // of a lambda: the function whose variables it has captured
};

bool is_explicit_cast(CXCursorKind kind) {
  return kind == CXCursor_CStyleCastExpr || kind == CXCursor_CXXStaticCastExpr ||
         kind == CXCursor_CXXReinterpretCastExpr || kind == CXCursor_CXXFunctionalCastExpr ||
         kind == CXCursor_CXXConstCastExpr;
}

// libclang calls an implicit conversion an unexposed expression.
bool is_transparent(CXCursorKind kind) {
  return kind == CXCursor_UnexposedExpr || kind == CXCursor_ParenExpr || is_explicit_cast(kind);
}

// Whether it may be an lvalue. To read its value takes an implicit conversion, which is none.
bool may_be_place(CXCursorKind kind) {
  return kind == CXCursor_ArraySubscriptExpr || kind == CXCursor_MemberRefExpr ||
         kind == CXCursor_UnaryOperator || kind == CXCursor_ParenExpr;
}

// As a variable that is given the value has it.
Origin passed_on(Origin origin) {
  origin.view.reset();
  origin.is_parameter = false;
  origin.is_at_start = false;
  return origin;
}

Origin held(Origin origin) {
  origin.was_held = true;
  origin.source.reset();
  return origin;
}

class UseFinder {
 public:
  UseFinder(const Libclang& api, TypeReader& reader, const DeclaredTypes& table,
            const std::vector<CXCursor>& parameters)
      : api_(api), reader_(reader), table_(table), uses_(parameters.size()) {
    for (std::size_t at = 0; at < parameters.size(); ++at) {
      names_.variables.emplace_back(
          parameters[at], Origin{.parameter = at, .is_parameter = true, .is_at_start = true});
    }
  }

  std::vector<ParameterUses> in(CXCursor function) && {
    visit_body(function, 0);
    return std::move(uses_);
  }

 private:
  // With the initialisers of a constructor.
  void visit_body(CXCursor function, int depth) {
    for (const auto child : children_of(api_, function)) {
      for (const auto& origin : visit(child, depth)) {
        note_use(origin);
      }
    }
  }

  Origins visit(CXCursor cursor, int depth) {
    constexpr int deepest = 1000;
    if (cursor.kind == CXCursor_DeclRefExpr) {
      return origins_of(api_.referenced_cursor(cursor));
    }
    const auto children = children_of(api_, cursor);
    // libclang leaves out an implicit `this`.
    const bool is_own_member = cursor.kind == CXCursor_MemberRefExpr && children.empty();
    if (cursor.kind == CXCursor_CXXThisExpr || is_own_member) {
      return names_.object;
    }
    Origins origins;
    for (std::size_t at = 0; at < children.size() && depth < deepest; ++at) {
      for (const auto& origin : visit(children[at], depth + 1)) {
        if (cursor.kind == CXCursor_CallExpr) {
          follow_call(cursor, children[at], at == 0, passed_on(origin), depth + 1);
        }
        if (at > 0 && is_assignment(cursor, origin)) {
          assign(children[0], passed_on(origin));
        }
        pass_up(cursor, children[at], origin, origins);
      }
    }
    return origins;
  }

  // A child's origin becomes one of the cursor's, or else its use ends here.
  void pass_up(CXCursor cursor, CXCursor child, const Origin& origin, Origins& origins) {
    const auto result = through(cursor, child, origin);
    if (result && cursor.kind != CXCursor_VarDecl) {
      origins.push_back(*result);
      return;
    }
    if (result) {
      add_variable(cursor, passed_on(*result));
    }
    note_use(origin);
  }

  // None if the cursor makes something else of its child, such as a number that it reads there.
  std::optional<Origin> through(CXCursor cursor, CXCursor child, Origin origin) {
    if (is_explicit_cast(cursor.kind) && !constructs(cursor)) {
      return through_cast(cursor, child, origin);
    }
    if (origin.is_integer) {
      return is_wide_integer(cursor) ? std::optional(origin) : std::nullopt;
    }
    if (!is_transparent(cursor.kind)) {
      origin.is_at_start = false;
    }
    const bool is_holder = holds_pointers(cursor);
    if (origin.view && (is_holder || cursor.kind == CXCursor_CallExpr)) {
      note_use(origin);
      origin = passed_on(origin);
    }
    if (is_holder) {
      return held(origin);
    }
    if (is_pointer(cursor) || may_be_place(cursor.kind)) {
      return origin;
    }
    return std::nullopt;
  }

  std::optional<Origin> through_cast(CXCursor cast, CXCursor operand, Origin origin) {
    if (!origin.source) {
      origin.source = reader_.read(target_of(operand));
    }
    const bool is_address = origin.is_integer || is_pointer(operand);
    if (is_address && is_wide_integer(cast)) {
      origin.is_integer = true;
      return origin;
    }
    if (type_of(cast).kind == CXType_Void || (is_address && !is_pointer(cast))) {
      return std::nullopt;
    }
    const auto target = target_of(cast);
    origin.is_at_start = origin.is_at_start && !origin.is_integer;
    origin.is_integer = false;
    origin.view = {.element = reader_.read(target),
                   .source = *origin.source,
                   .is_const = api_.is_const(target) != 0,
                   .is_at_start = origin.is_at_start,
                   .was_held = origin.was_held};
    return origin;
  }

  // Any binary operator will do: the left side of all others is a value, and so names no variable.
  [[nodiscard]] bool is_assignment(CXCursor cursor, const Origin& origin) const {
    if (cursor.kind == CXCursor_CallExpr) {
      return take_text(api_, api_.cursor_spelling(cursor)) == "operator=";
    }
    return cursor.kind == CXCursor_BinaryOperator &&
           (origin.is_integer ? is_wide_integer(cursor) : is_pointer(cursor));
  }

  // To a variable, or to a part of one.
  void assign(CXCursor place, Origin origin) {
    if (place.kind != CXCursor_DeclRefExpr && !may_be_place(place.kind)) {
      return;
    }
    while (may_be_place(place.kind) || place.kind == CXCursor_UnexposedExpr) {
      const auto children = children_of(api_, place);
      if (children.empty() || origin.is_integer) {
        return;
      }
      origin = held(origin);
      place = children.front();
    }
    if (place.kind == CXCursor_DeclRefExpr) {
      add_variable(api_.referenced_cursor(place), origin);
    }
  }

  // Into the user's own functions. Libraries cast in order to move values, and keep their types.
  void follow_call(CXCursor call, CXCursor child, bool is_first, const Origin& origin, int depth) {
    const auto callee = api_.definition(call);
    const int count = api_.argument_count(callee);
    if (count < 0 || api_.is_in_system_header(api_.cursor_location(callee)) != 0) {
      return;
    }
    // The first child names a method with its object, or is the object of a member operator.
    if (is_first && callee.kind == CXCursor_CXXMethod) {
      const auto creator = api_.semantic_parent(api_.semantic_parent(callee));
      follow(callee, callee, {.object = {origin}, .creator = creator}, origin, depth);
      return;
    }
    const int skipped = api_.argument_count(call) - count;
    for (int at = 0; skipped >= 0 && at < count; ++at) {
      const auto given = api_.argument(call, static_cast<unsigned>(at + skipped));
      const auto declaration = api_.argument(callee, static_cast<unsigned>(at));
      // Cursors for one expression differ in the parent through which they were found.
      if (given.data[1] == child.data[1]) {
        follow(callee, declaration, {.variables = {{declaration, origin}}}, origin, depth);
      }
    }
  }

  // Once for each `entry`, which is a parameter of the callee, or the callee for its object.
  void follow(CXCursor callee, CXCursor entry, FunctionNames names, const Origin& origin,
              int depth) {
    if (followed_.emplace(entry.data[0], origin.parameter).second) {
      auto outer = std::exchange(names_, std::move(names));
      visit_body(callee, depth);
      names_ = std::move(outer);
    }
  }

  [[nodiscard]] Origins origins_of(CXCursor declaration) const {
    Origins origins;
    for (const auto& [variable, origin] : names_.variables) {
      if (api_.is_same_cursor(variable, declaration) != 0) {
        origins.push_back(origin);
      }
    }
    if (origins.empty() && is_captured(declaration)) {
      return names_.object;
    }
    return origins;
  }

  [[nodiscard]] bool is_captured(CXCursor declaration) const {
    if (!names_.creator || api_.argument_count(*names_.creator) < 0) {
      return false;
    }
    return api_.is_same_cursor(api_.semantic_parent(declaration), *names_.creator) != 0;
  }

  void add_variable(CXCursor declaration, const Origin& origin) {
    if (std::ranges::count(origins_of(declaration), origin.parameter, &Origin::parameter) == 0) {
      names_.variables.emplace_back(declaration, origin);
    }
  }

  void note_use(const Origin& origin) {
    auto& uses = uses_[origin.parameter];
    if (origin.view) {
      uses.views.push_back(*origin.view);
    } else if (origin.is_parameter) {
      uses.has_plain_use = true;
    }
  }

  [[nodiscard]] CXType type_of(CXCursor cursor) const {
    return api_.canonical_type(api_.cursor_type(cursor));
  }

  [[nodiscard]] bool is_pointer(CXCursor cursor) const {
    const auto kind = type_of(cursor).kind;
    return kind == CXType_Pointer || kind == CXType_LValueReference;
  }

  [[nodiscard]] bool is_wide_integer(CXCursor cursor) const {
    const auto kind = type_of(cursor).kind;
    return kind == CXType_ULong || kind == CXType_Long || kind == CXType_ULongLong ||
           kind == CXType_LongLong;
  }

  bool holds_pointers(CXCursor cursor) {
    const auto type = type_of(cursor);
    return (type.kind == CXType_Record || type.kind == CXType_ConstantArray) &&
           !pointers_in(table_, reader_.read(type), 1).empty();
  }

  // As View{pointer} does, which has the form of a cast.
  bool constructs(CXCursor cast) {
    return cast.kind == CXCursor_CXXFunctionalCastExpr && holds_pointers(cast);
  }

  // What a pointer leads to. A cast to a reference has the type that is referred to.
  [[nodiscard]] CXType target_of(CXCursor cursor) const {
    return is_pointer(cursor) ? api_.pointee_type(type_of(cursor)) : type_of(cursor);
  }

  const Libclang& api_;
  TypeReader& reader_;
  const DeclaredTypes& table_;
  FunctionNames names_;
  std::vector<ParameterUses> uses_;
  std::set<std::pair<const void*, std::size_t>> followed_;  // an entry, and a parameter of ours
};

}  // namespace

std::vector<ParameterUses> parameter_uses(const Libclang& api, CXCursor kernel,
                                          const std::vector<CXCursor>& parameters,
                                          TypeReader& reader, const DeclaredTypes& table) {
  return UseFinder(api, reader, table, parameters).in(kernel);
}

}  // namespace twinptx::source
