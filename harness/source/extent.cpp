#include "source/extent.h"

#include <algorithm>
#include <cassert>

#include "support/text.h"

namespace twinptx::source {
namespace {

bool has_token(Tokens tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &Token::text) != tokens.end();
}

Extent extent_of_lines(const SourceFile& file, int first_line, int last_line) {
  const auto last = file.tokens_on(last_line);
  return {first_line, last_line, has_token(last, "}") || !has_token(last, ";")};
}

// A macro that holds statements is code in its own right. A comment in it, or directly above it, is
// not about whatever happens to follow it.
const PreprocessorLine* macro_with_statements_at(const SourceFile& file, int comment_line) {
  const auto& lines = file.preprocessor_lines();
  const auto next = std::ranges::lower_bound(lines, comment_line, {}, &PreprocessorLine::last_line);
  if (next == lines.end() || next->next_token > file.first_token_from(comment_line)) {
    return nullptr;
  }
  return next->name == "define" && has_token(next->arguments, ";") ? &*next : nullptr;
}

int farthest_end(const SourceFile& file, const std::set<Reading>& readings) {
  int line = 0;
  for (const auto& reading : readings) {
    line = std::max(line, reading.has_end ? reading.last_line : file.line_count());
  }
  return line;
}

// A waiver that covers too little fails a build, and one that covers too much hides a fault.
Extent narrowest_extent(const SourceFile& file, const std::set<Reading>& readings) {
  assert(!readings.empty());
  return {.first_line = readings.begin()->first_line,
          .last_line = std::ranges::min(readings, {}, &Reading::last_line).last_line,
          .has_body = true,
          .farthest_line = farthest_end(file, readings)};
}

// A comment may also stand within the head of a function, as between `template` and `__global__`.
bool starts_on(const SyntaxNode& node, int line) {
  return node.first_line <= line && line <= node.name_line;
}

}  // namespace

ExtentFinder::ExtentFinder(const SourceFile& file, fs::path path, const BuildContext& context)
    : file_(file), path_(std::move(path)), context_(context) {
  macros_.add_definitions(file);
  for (const auto& header : context.headers) {
    read_header(header);
  }
  if (context.headers.empty()) {
    read_quoted_includes(file, path_);
  }
}

// Null if it is missing, or was read before.
const SourceFile* ExtentFinder::read_header(const fs::path& path) {
  if (!is_file(path) || headers_.contains(real_path(path))) {
    return nullptr;
  }
  const auto& header = headers_.try_emplace(real_path(path), read_text(path)).first->second;
  macros_.add_definitions(header);
  return &header;
}

void ExtentFinder::read_quoted_includes(const SourceFile& file, const fs::path& path) {
  for (const auto& line : file.preprocessor_lines()) {
    if (line.name != "include" || line.arguments.empty() ||
        !line.arguments[0].text.starts_with('"')) {
      continue;
    }
    const auto included = path.parent_path() / before(after(line.arguments[0].text, "\""), "\"");
    if (const auto* header = read_header(included)) {
      read_quoted_includes(*header, included);
    }
  }
}

Extent ExtentFinder::covered_by(const Comment& comment) {
  const int line = comment.line;
  if (comment.is_disabled) {
    return {line, line, true};
  }
  if (const auto* macro = macro_with_statements_at(file_, line)) {
    return {macro->first_line, macro->last_line, true};
  }
  const auto readings = find_readings(file_, line, macros_);
  if (readings.empty()) {
    return {line, line, false};
  }
  if (readings_agree(readings)) {
    return extent_of_lines(file_, readings.begin()->first_line, farthest_end(file_, readings));
  }
  return ask_syntax_tree(readings, line).value_or(narrowest_extent(file_, readings));
}

std::optional<Extent> ExtentFinder::ask_syntax_tree(const std::set<Reading>& readings,
                                                    int comment_line) {
  if (!nodes_ && context_.parse) {
    nodes_ = context_.parse(path_);
  }
  if (!nodes_) {
    return std::nullopt;
  }
  // The arms that were not compiled have no nodes, so the first reading that has one is the
  // build's.
  for (const auto& reading : readings) {
    int last_line = 0;
    for (const auto& node : *nodes_) {
      // Of several statements on the line, a comment above it takes the first.
      const bool is_open_to_more = last_line == 0 || reading.first_line == comment_line;
      if (is_open_to_more && starts_on(node, reading.first_line)) {
        last_line = std::max(last_line, node.last_line);
      }
    }
    if (last_line > 0) {
      return extent_of_lines(file_, readings.begin()->first_line, last_line);
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::source
