#include "source/syntax_tree.h"

#include <cassert>

#include "source/parser.h"
#include "toolchain/arguments.h"
#include "toolchain/cache/compile_key.h"
#include "toolchain/cache/header_search.h"

namespace twinptx::source {
namespace {

// Owns one parse of a source, and answers for one file of it.
class TranslationUnit {
 public:
  TranslationUnit(const Libclang& api, const Strings& arguments, const fs::path& file)
      : api_(api), parsed_(api, arguments), unit_(parsed_.get()) {
    if (unit_ != nullptr) {
      file_ = api.find_file(unit_, file.c_str());
    }
  }

  [[nodiscard]] bool exists() const { return unit_ != nullptr; }

  // clang drops the code around an error, and all that follows a fatal one.
  [[nodiscard]] bool has_whole_file() const {
    if (file_ == nullptr) {
      return false;
    }
    for (unsigned at = 0; at < api_.diagnostic_count(unit_); ++at) {
      auto* const diagnostic = api_.diagnostic(unit_, at);
      const auto severity = api_.diagnostic_severity(diagnostic);
      const bool is_in_file = expansion_line(api_.diagnostic_location(diagnostic)) > 0;
      api_.dispose_diagnostic(diagnostic);
      if (severity == CXDiagnostic_Fatal || (severity == CXDiagnostic_Error && is_in_file)) {
        return false;
      }
    }
    return true;
  }

  std::vector<SyntaxNode> nodes() {
    assert(file_ != nullptr);
    const auto visit = [](CXCursor cursor, CXCursor parent, CXClientData self) {
      return static_cast<TranslationUnit*>(self)->add_node(cursor, parent);
    };
    api_.visit_children(api_.unit_cursor(unit_), visit, this);
    return std::exchange(nodes_, {});
  }

  std::vector<fs::path> files_read() {
    assert(unit_ != nullptr);
    const auto visit = [](CXFile file, CXSourceLocation*, unsigned, CXClientData self) {
      static_cast<TranslationUnit*>(self)->add_file(file);
    };
    api_.visit_inclusions(unit_, visit, this);
    return std::exchange(files_, {});
  }

 private:
  using Resolver = decltype(Libclang::expansion_location);

  // 0 outside the file.
  [[nodiscard]] int line_of(CXSourceLocation location, Resolver resolve) const {
    CXFile file = nullptr;
    unsigned line = 0;
    resolve(location, &file, &line, nullptr, nullptr);
    return api_.is_same_file(file, file_) ? static_cast<int>(line) : 0;
  }

  // Code that a macro made is placed at the macro's name.
  [[nodiscard]] int expansion_line(CXSourceLocation location) const {
    return line_of(location, api_.expansion_location);
  }

  CXChildVisitResult add_node(CXCursor cursor, CXCursor parent) {
    const auto range = api_.cursor_extent(cursor);
    const int first_line = expansion_line(api_.range_start(range));
    if (first_line == 0) {
      // A header may be included in the middle of a namespace.
      const bool is_scope =
          cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec;
      return is_scope ? CXChildVisit_Recurse : CXChildVisit_Continue;
    }
    const int last_line = std::max(first_line, line_of(api_.range_end(range), api_.file_location));
    if (api_.is_declaration(cursor.kind)) {
      nodes_.push_back({first_line, expansion_line(api_.cursor_location(cursor)), last_line});
    } else if (api_.is_statement(cursor.kind) || api_.is_statement(parent.kind)) {
      nodes_.push_back({first_line, first_line, last_line});
    }
    return CXChildVisit_Recurse;
  }

  void add_file(CXFile file) {
    files_.push_back(fs::absolute(take_text(api_, api_.file_name(file))));
  }

  const Libclang& api_;
  ParsedUnit parsed_;
  CXTranslationUnit unit_;
  CXFile file_ = nullptr;
  std::vector<SyntaxNode> nodes_;
  std::vector<fs::path> files_;
};

// In the cache, each node is a line of three numbers.
std::string format_nodes(const std::vector<SyntaxNode>& nodes) {
  std::string text;
  for (const auto& node : nodes) {
    text += fmt::format("{} {} {}\n", node.first_line, node.name_line, node.last_line);
  }
  return text;
}

std::vector<SyntaxNode> read_nodes(std::string_view text) {
  const auto number = [](std::string_view digits) {
    return leading_integer<int>(digits).value_or(0);
  };
  std::vector<SyntaxNode> nodes;
  for (const auto line : split_lines(text)) {
    const auto rest = after(line, " ");
    nodes.push_back({number(line), number(rest), number(after(rest, " "))});
  }
  return nodes;
}

// That a file cannot be parsed is an answer too, and is kept until what was read changes.
toolchain::Product product_of(TranslationUnit& unit, const toolchain::Job& job,
                              const toolchain::Roots& roots) {
  if (!unit.exists()) {
    return {.parts = {""}, .reusable = false};
  }
  auto product = toolchain::retrace_header_search(unit.files_read(), {}, job, roots);
  product.parts = {unit.has_whole_file() ? format_nodes(unit.nodes()) : ""};
  return product;
}

toolchain::Product run_parser(const Parser& parser, const fs::path& file, const toolchain::Job& job,
                              const toolchain::Roots& roots) {
  const auto api = load_libclang(parser.library);
  if (!api) {
    return {.parts = {""}, .reusable = false};
  }
  TranslationUnit plain(*api, toolchain::libclang_arguments(job, parser.clang, false), file);
  if (plain.has_whole_file()) {
    return product_of(plain, job, roots);
  }
  TranslationUnit compatible(*api, toolchain::libclang_arguments(job, parser.clang, true), file);
  return product_of(compatible, job, roots);
}

}  // namespace

std::vector<SyntaxNode> parse_syntax_nodes(const fs::path& file, const toolchain::Job& job,
                                           toolchain::Runner& runner) {
  const auto parser = find_parser(runner);
  if (!parser) {
    return {};
  }
  Strings key{"syntax nodes", fs::absolute(file), runner.cache().fingerprint(parser->library)};
  append(key, toolchain::libclang_arguments(job, parser->clang, false));
  std::ranges::copy(toolchain::early_folders(job), std::back_inserter(key));
  const auto roots = toolchain::roots_of(job, toolchain::Goal::ptx);
  const auto parse = [&] { return run_parser(*parser, file, job, roots); };
  const auto parts = runner.cache().get(toolchain::without_roots(key, roots), parse, roots);
  return read_nodes(parts.at(0));
}

}  // namespace twinptx::source
