#include "source/declarations.h"

#include <set>

#include "source/parameter_casts.h"
#include "source/parser.h"
#include "toolchain/arguments.h"

namespace twinptx::source {
namespace {

bool is_function_kind(CXCursorKind kind) {
  return kind == CXCursor_FunctionDecl || kind == CXCursor_CXXMethod ||
         kind == CXCursor_Constructor || kind == CXCursor_ConversionFunction;
}

// A pointer counts by what it leads to, but those that are stored there by their place alone.
bool is_declared_alike(const DeclaredTypes& table, TypeId a, TypeId b) {
  const auto leads_alike = [&](const auto& ours, const auto& theirs) {
    return has_same_layout(table, table.types[ours.type].element, table.types[theirs.type].element);
  };
  constexpr std::size_t most_pointers = 512;
  return has_same_layout(table, a, b) &&
         std::ranges::equal(pointers_in(table, a, most_pointers),
                            pointers_in(table, b, most_pointers), leads_alike);
}

// libclang does not list the instances of a template. They are found through the code that refers
// to them, from the user's own on.
class DeclarationWalk {
 public:
  DeclarationWalk(const Libclang& api, DeclaredTypes& table)
      : api_(api), table_(table), reader_(api, table) {}

  void run(CXTranslationUnit unit) && {
    for (const auto child : children_of(api_, api_.unit_cursor(unit))) {
      if (api_.is_in_system_header(api_.cursor_location(child)) == 0) {
        note(child);
        visit_inside(child);
      }
    }
    while (!waiting_.empty()) {
      const auto function = waiting_.back();
      waiting_.pop_back();
      add_if_kernel(function);
      visit_inside(function);
    }
  }

 private:
  void visit_inside(CXCursor parent) {
    const auto visit = [](CXCursor cursor, CXCursor /*parent*/, CXClientData self) {
      static_cast<DeclarationWalk*>(self)->note(cursor);
      return is_pattern(cursor.kind) ? CXChildVisit_Continue : CXChildVisit_Recurse;
    };
    if (!is_pattern(parent.kind)) {
      api_.visit_children(parent, visit, this);
    }
  }

  // Its types are not known yet.
  static bool is_pattern(CXCursorKind kind) {
    return kind == CXCursor_FunctionTemplate || kind == CXCursor_ClassTemplate ||
           kind == CXCursor_ClassTemplatePartialSpecialization;
  }

  void note(CXCursor cursor) {
    const bool refers = cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_CallExpr ||
                        cursor.kind == CXCursor_MemberRefExpr;
    if (!refers && cursor.kind != CXCursor_FunctionDecl && cursor.kind != CXCursor_VarDecl) {
      return;
    }
    const auto definition = api_.definition(cursor);
    const bool is_function = is_function_kind(definition.kind);
    if ((!is_function && definition.kind != CXCursor_VarDecl) ||
        !seen_.insert(definition.data[0]).second) {
      return;
    }
    if (is_function) {
      waiting_.push_back(definition);
    } else {
      add_if_global(definition);
    }
  }

  [[nodiscard]] bool has_attribute(CXCursor declaration, CXCursorKind attribute) const {
    return api_.has_attributes(declaration) != 0 &&
           std::ranges::count(children_of(api_, declaration), attribute, &CXCursor::kind) > 0;
  }

  [[nodiscard]] std::string key_of(CXCursor declaration) const {
    return declaration_key(take_text(api_, api_.mangling(declaration)));
  }

  void add_if_kernel(CXCursor function) {
    if (!has_attribute(function, CXCursor_CUDAGlobalAttr)) {
      return;
    }
    const auto types = parameter_types(api_, function, reader_, table_);
    auto& known = table_.kernels.try_emplace(key_of(function), types).first->second;
    auto& names = table_.parameter_names[key_of(function)];
    names.resize(types.size());
    for (unsigned at = 0; at < names.size(); ++at) {
      names[at] = take_text(api_, api_.cursor_spelling(api_.argument(function, at)));
    }
    const auto is_alike = [&](TypeId a, TypeId b) { return is_declared_alike(table_, a, b); };
    if (!std::ranges::equal(known, types, is_alike)) {
      std::ranges::fill(known, unknown_type);
    }
  }

  // Those of the host too, since libclang does not tell a __managed__ variable from one of them.
  void add_if_global(CXCursor variable) {
    const auto scope = api_.semantic_parent(variable).kind;
    const bool is_global = scope == CXCursor_TranslationUnit || scope == CXCursor_Namespace ||
                           scope == CXCursor_LinkageSpec;
    const auto declared = api_.cursor_type(variable);
    if (!is_global || api_.size_of(declared) <= 0) {
      return;
    }
    const auto type = reader_.read(declared);
    auto& known = table_.variables.try_emplace(key_of(variable), type).first->second;
    if (!is_declared_alike(table_, known, type)) {
      known = unknown_type;
    }
  }

  const Libclang& api_;
  DeclaredTypes& table_;
  TypeReader reader_;
  std::set<const void*> seen_;  // clang's own pointers to the declarations
  std::vector<CXCursor> waiting_;
};

void add_declarations(const Libclang& api, const Parser& parser, const toolchain::Job& job,
                      DeclaredTypes& table) {
  for (const bool with_compat_header : {false, true}) {
    const ParsedUnit unit(api,
                          toolchain::libclang_arguments(job, parser.clang, with_compat_header));
    if (unit.get() != nullptr && !has_errors(api, unit.get())) {
      DeclarationWalk(api, table).run(unit.get());
      return;
    }
  }
}

}  // namespace

std::optional<fs::path> libclang_in_use(toolchain::Runner& runner) {
  const auto parser = find_parser(runner);
  return parser ? std::optional(parser->library) : std::nullopt;
}

DeclaredTypes read_declarations(const std::vector<toolchain::Job>& jobs,
                                toolchain::Runner& runner) {
  DeclaredTypes table;
  const auto parser = find_parser(runner);
  if (!parser) {
    return table;
  }
  if (const auto api = load_libclang(parser->library)) {
    for (const auto& job : jobs) {
      add_declarations(*api, *parser, job, table);
    }
  }
  return table;
}

}  // namespace twinptx::source
