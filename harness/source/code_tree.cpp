#include "source/code_tree.h"

#include <set>

#include "model/symbol_name.h"
#include "source/code_types.h"
#include "source/parser.h"
#include "support/error.h"
#include "toolchain/arguments.h"

namespace twinptx::source {
namespace {

constexpr std::pair<CXCursorKind, NodeKind> node_kinds[] = {
    {CXCursor_FunctionDecl, NodeKind::function},
    {CXCursor_CXXMethod, NodeKind::function},
    {CXCursor_Constructor, NodeKind::function},
    {CXCursor_ConversionFunction, NodeKind::function},
    {CXCursor_ParmDecl, NodeKind::parameter},
    {CXCursor_VarDecl, NodeKind::variable},
    {CXCursor_CompoundStmt, NodeKind::compound},
    {CXCursor_DeclStmt, NodeKind::declarations},
    {CXCursor_ForStmt, NodeKind::for_loop},
    {CXCursor_CXXForRangeStmt, NodeKind::range_loop},
    {CXCursor_WhileStmt, NodeKind::other_loop},
    {CXCursor_DoStmt, NodeKind::other_loop},
    {CXCursor_IfStmt, NodeKind::branch},
    {CXCursor_SwitchStmt, NodeKind::branch},
    {CXCursor_ReturnStmt, NodeKind::jump},
    {CXCursor_BreakStmt, NodeKind::jump},
    {CXCursor_ContinueStmt, NodeKind::jump},
    {CXCursor_GotoStmt, NodeKind::jump},
    {CXCursor_GCCAsmStmt, NodeKind::assembly},
    {CXCursor_DeclRefExpr, NodeKind::name},
    {CXCursor_MemberRefExpr, NodeKind::member},
    {CXCursor_ArraySubscriptExpr, NodeKind::subscript},
    {CXCursor_CallExpr, NodeKind::call},
    {CXCursor_CompoundAssignOperator, NodeKind::assignment},
    {CXCursor_BinaryOperator, NodeKind::operation},
    {CXCursor_UnaryOperator, NodeKind::operation},
    {CXCursor_ConditionalOperator, NodeKind::choice},
    {CXCursor_CStyleCastExpr, NodeKind::cast},
    {CXCursor_CXXStaticCastExpr, NodeKind::cast},
    {CXCursor_CXXReinterpretCastExpr, NodeKind::cast},
    {CXCursor_CXXConstCastExpr, NodeKind::cast},
    {CXCursor_CXXFunctionalCastExpr, NodeKind::cast},
    {CXCursor_IntegerLiteral, NodeKind::literal},
    {CXCursor_FloatingLiteral, NodeKind::literal},
    {CXCursor_CharacterLiteral, NodeKind::literal},
    {CXCursor_InitListExpr, NodeKind::braces},
    {CXCursor_LambdaExpr, NodeKind::lambda},
};

NodeKind node_kind_of(CXCursorKind kind) {
  const auto* const row =
      std::ranges::find(node_kinds, kind, &std::pair<CXCursorKind, NodeKind>::first);
  return row == std::end(node_kinds) ? NodeKind::other : row->second;
}

bool is_own_object(CXCursor member, CXCursor object) {
  return member.kind == CXCursor_MemberRefExpr && object.kind == CXCursor_CXXThisExpr;
}

void link_children(Node& node) {
  for (auto& child : node.children) {
    child.parent = &node;
    link_children(child);
  }
}

class TreeReader {
 public:
  TreeReader(const Libclang& api, const Strings& kernels) : api_(api), kernels_(kernels) {}

  CodeTree read(CXTranslationUnit unit) && {
    const auto visit = [](CXCursor cursor, CXCursor /*parent*/, CXClientData self) {
      return static_cast<TreeReader*>(self)->seek_kernel(cursor);
    };
    api_.visit_children(api_.unit_cursor(unit), visit, this);
    while (!waiting_.empty()) {
      const auto function = waiting_.front();
      waiting_.pop_front();
      add_function(function);
    }
    return std::move(tree_);
  }

 private:
  [[nodiscard]] bool is_system(CXCursor cursor) const {
    return api_.is_in_system_header(api_.cursor_location(cursor)) != 0;
  }

  [[nodiscard]] bool has(CXCursor declaration, CXCursorKind attribute) const {
    return api_.has_attributes(declaration) != 0 &&
           std::ranges::count(children_of(api_, declaration), attribute, &CXCursor::kind) > 0;
  }

  [[nodiscard]] bool is_wanted(CXCursor kernel) const {
    const auto name = canonical_name(take_text(api_, api_.mangling(kernel))).name;
    return std::ranges::any_of(kernels_, [&](const std::string& wanted) {
      return wanted == name || wanted.starts_with(name + "(");
    });
  }

  // The instance of a template shows only where it is named, perhaps in the instance of another.
  CXChildVisitResult seek_kernel(CXCursor cursor) {
    if (is_system(cursor)) {
      return CXChildVisit_Continue;
    }
    const bool may_be_function = cursor.kind == CXCursor_DeclRefExpr ||
                                 cursor.kind == CXCursor_MemberRefExpr ||
                                 cursor.kind == CXCursor_FunctionDecl;
    const auto function = may_be_function ? api_.definition(cursor) : cursor;
    if (!may_be_function || node_kind_of(function.kind) != NodeKind::function ||
        is_system(function) || !sought_.insert(function.data[0]).second) {
      return CXChildVisit_Recurse;
    }
    if (has(function, CXCursor_CUDAGlobalAttr)) {
      if (is_wanted(function)) {
        enqueue(function);
      }
    } else if (is_instance(function) && !has(function, CXCursor_CUDADeviceAttr)) {
      const auto visit = [](CXCursor inner, CXCursor /*parent*/, CXClientData self) {
        return static_cast<TreeReader*>(self)->seek_kernel(inner);
      };
      api_.visit_children(function, visit, this);
    }
    return CXChildVisit_Recurse;
  }

  [[nodiscard]] bool is_instance(CXCursor function) const {
    return api_.is_declaration(api_.specialized_template(function).kind) != 0;
  }

  void enqueue(CXCursor function) {
    if (!is_system(function) && read_.insert(function.data[0]).second) {
      waiting_.push_back(function);
    }
  }

  void add_function(CXCursor cursor) {
    auto& function =
        tree_.functions.emplace_back(Function{.definition = read_node(cursor),
                                              .is_kernel = has(cursor, CXCursor_CUDAGlobalAttr),
                                              .is_instance = is_instance(cursor)});
    link_children(function.definition);
    if (const auto first = api_.canonical_cursor(cursor); api_.is_same_cursor(first, cursor) == 0) {
      link_children(function.prototype.emplace(read_node(first)));
    }
    auto outermost = cursor;
    for (auto parent = api_.lexical_parent(cursor);
         api_.is_declaration(parent.kind) != 0 && parent.kind != CXCursor_Namespace &&
         parent.kind != CXCursor_LinkageSpec;
         parent = api_.lexical_parent(parent)) {
      outermost = parent;
    }
    function.outermost =
        spot_of(api_.range_start(api_.cursor_extent(outermost)), api_.expansion_location);
  }

  int number_of(CXFile file) {
    if (file == nullptr) {
      return -1;
    }
    const auto [known, is_new] = file_numbers_.try_emplace(file, std::ssize(tree_.files));
    if (is_new) {
      tree_.files.push_back(real_path(take_text(api_, api_.file_name(file))));
    }
    return known->second;
  }

  Spot spot_of(CXSourceLocation location, decltype(Libclang::expansion_location) locate) {
    CXFile file = nullptr;
    unsigned offset = 0;
    locate(location, &file, nullptr, nullptr, &offset);
    return {number_of(file), offset};
  }

  void place(CXCursor cursor, Node& node) {
    const auto range = api_.cursor_extent(cursor);
    node.first = spot_of(api_.range_start(range), api_.spelling_location);
    node.at = spot_of(api_.cursor_location(cursor), api_.spelling_location);
    CXFile file = nullptr;
    unsigned first = 0;
    unsigned last = 0;
    api_.expansion_location(api_.range_start(range), &file, &first, nullptr, nullptr);
    api_.expansion_location(api_.range_end(range), nullptr, &last, nullptr, nullptr);
    node.file = number_of(file);
    node.first_line = static_cast<int>(first);
    node.last_line = static_cast<int>(std::max(first, last));
  }

  [[nodiscard]] Storage storage_of(CXCursor variable) const {
    if (variable.kind == CXCursor_ParmDecl) {
      return Storage::parameter;
    }
    if (variable.kind != CXCursor_VarDecl) {
      return Storage::none;
    }
    if (has(variable, CXCursor_CUDASharedAttr)) {
      return Storage::shared;
    }
    if (has(variable, CXCursor_CUDAConstantAttr)) {
      return Storage::constant;
    }
    return api_.has_global_storage(variable) == 1 ? Storage::global : Storage::automatic;
  }

  void resolve(CXCursor cursor, Node& node) {
    auto declaration = api_.referenced_cursor(cursor);
    if (node_kind_of(declaration.kind) == NodeKind::function) {
      if (const auto defined = api_.definition(declaration); defined.kind == declaration.kind) {
        declaration = defined;
        enqueue(declaration);
      }
    }
    if (api_.is_declaration(declaration.kind) != 0) {
      node.declaration = declaration.data[0];
      node.storage = storage_of(declaration);
      node.is_reference = read_code_type(api_, api_.cursor_type(declaration), tree_.types)->kind ==
                          TypeKind::reference;
    }
  }

  [[nodiscard]] std::optional<std::int64_t> value_of(CXCursor expression) const {
    auto* const result = api_.evaluate(expression);
    if (result == nullptr) {
      return std::nullopt;
    }
    const auto value = api_.result_kind(result) == CXEval_Int
                           ? std::optional<std::int64_t>(api_.result_integer(result))
                           : std::nullopt;
    api_.dispose_result(result);
    return value;
  }

  void name_operator(CXCursor cursor, Node& node) const {
    if (cursor.kind == CXCursor_UnaryOperator) {
      node.name = take_text(api_, api_.unary_spelling(api_.unary_kind(cursor)));
      if (node.name == "&") {
        node.kind = NodeKind::address;
      } else if (node.name == "*") {
        node.kind = NodeKind::dereference;
      } else if (is_one_of(node.name, {"++", "--"})) {
        node.kind = NodeKind::increment;
      }
    } else if (cursor.kind == CXCursor_CXXReinterpretCastExpr) {
      node.name = "reinterpret_cast";
    } else if (node.kind == NodeKind::operation || node.kind == NodeKind::assignment) {
      node.name = take_text(api_, api_.binary_spelling(api_.binary_kind(cursor)));
      node.kind = node.name == "=" ? NodeKind::assignment : node.kind;
    } else if (node.kind == NodeKind::call && node.name == "operator=" &&
               node.children.size() == 3) {
      node.kind = NodeKind::assignment;
      node.name = "=";
      node.at = node.children[1].at;
      node.children.erase(node.children.begin() + 1);
    }
  }

  [[nodiscard]] bool only_wraps(CXCursor cursor, const Node& node) const {
    if (node.children.size() != 1) {
      return false;
    }
    const bool is_copy = cursor.kind == CXCursor_CallExpr &&
                         api_.referenced_cursor(cursor).kind == CXCursor_Constructor &&
                         node.children[0].type->name == node.type->name;
    return is_copy || cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_ParenExpr ||
           cursor.kind == CXCursor_UnexposedStmt;
  }

  Node read_node(CXCursor cursor) {
    Node node{.kind = node_kind_of(cursor.kind),
              .name = take_text(api_, api_.cursor_spelling(cursor)),
              .type = read_code_type(api_, api_.cursor_type(cursor), tree_.types)};
    const bool is_expression = api_.is_expression(cursor.kind) != 0;
    if (is_expression && node.type->kind == TypeKind::integer) {
      node.value = value_of(cursor);
    }
    const auto is_code = [&](CXCursor child) {
      return api_.is_expression(child.kind) != 0 || api_.is_statement(child.kind) != 0 ||
             child.kind == CXCursor_VarDecl || child.kind == CXCursor_ParmDecl;
    };
    // The operand of sizeof is never used.
    for (const auto child : children_of(api_, cursor)) {
      if (is_code(child) && cursor.kind != CXCursor_UnaryExpr && !is_own_object(cursor, child)) {
        node.children.push_back(read_node(child));
      }
    }
    if (only_wraps(cursor, node)) {
      auto inner = std::move(node.children[0]);
      inner.value = inner.value ? inner.value : node.value;
      return inner;
    }
    place(cursor, node);
    if (!api_.is_statement(cursor.kind)) {
      resolve(cursor, node);
    }
    name_operator(cursor, node);
    if (node.kind == NodeKind::member && node.children.empty() &&
        api_.referenced_cursor(cursor).kind == CXCursor_FieldDecl) {
      node.kind = NodeKind::name;
      node.storage = Storage::field;
    }
    if (node.kind == NodeKind::variable || node.kind == NodeKind::parameter) {
      drop_all_but_initialiser(cursor, node);
    }
    return node;
  }

  // The lengths of an array are children too.
  void drop_all_but_initialiser(CXCursor variable, Node& node) const {
    const bool has_one = variable.kind == CXCursor_VarDecl && !node.children.empty() &&
                         api_.is_expression(api_.initialiser(variable).kind) != 0;
    node.children.erase(node.children.begin(), node.children.end() - (has_one ? 1 : 0));
  }

  const Libclang& api_;
  const Strings& kernels_;
  CodeTree tree_;
  std::map<CXFile, int> file_numbers_;
  std::set<DeclarationId> sought_;
  std::set<DeclarationId> read_;
  std::deque<CXCursor> waiting_;
};

// libclang has no cursor for an explicit instantiation, so each instance is named once more.
std::string with_names_of_instances(std::string text, const Strings& kernels) {
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    if (kernels[at].ends_with('>')) {
      text += fmt::format("\n\nstatic const auto twinptx_instance_{} = &{};\n", at,
                          replace_all(kernels[at], "(anonymous namespace)::", ""));
    }
  }
  return text;
}

}  // namespace

CodeTree read_code_tree(const toolchain::Job& job, const Strings& kernels,
                        toolchain::Runner& runner) {
  const auto parser = find_parser(runner);
  const auto api = parser ? load_libclang(parser->library) : std::nullopt;
  if (!parser || !api) {
    throw Error("the source is read by libclang, and none was found")
        .hint("install clang with its libclang, as scripts/setup does");
  }
  const UnsavedText text{job.source, with_names_of_instances(read_file(job.source), kernels)};
  for (const bool with_compat_header : {false, true}) {
    const ParsedUnit unit(
        *api, toolchain::libclang_arguments(job, parser->clang, with_compat_header), &text);
    if (unit.get() != nullptr && (with_compat_header || !has_errors(*api, unit.get()))) {
      return TreeReader(*api, kernels).read(unit.get());
    }
  }
  return {};
}

}  // namespace twinptx::source
