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

// Readings need not be equal to agree. One range serves them all if, on each path, what it holds
// beyond the statement is not compiled.
std::optional<Extent> agreed_extent(const SourceFile& file, const std::set<Reading>& readings) {
  assert(!readings.empty());
  const int last_line = std::ranges::max(readings, {}, &Reading::last_line).last_line;
  const bool agree = std::ranges::all_of(readings, [&](const Reading& reading) {
    return reading.has_end && (reading.last_line == last_line || reading.next_line > last_line);
  });
  if (!agree) {
    return std::nullopt;
  }
  return extent_of_lines(file, readings.begin()->first_line, last_line);
}

Extent narrowest_extent(const std::set<Reading>& readings) {
  assert(!readings.empty());
  const int last_line = std::ranges::min(readings, {}, &Reading::last_line).last_line;
  return {readings.begin()->first_line, last_line, true, false};
}

// A comment may also stand within the head of a function, as between `template` and `__global__`.
bool starts_on(const SyntaxNode& node, int line) {
  return node.first_line <= line && line <= node.name_line;
}

}  // namespace

ExtentFinder::ExtentFinder(const SourceFile& file, const BuildContext& context)
    : file_(file), context_(context) {
  macros_.add_definitions(file);
  for (const auto& path : context.headers) {
    if (is_file(path)) {
      macros_.add_definitions(headers_.emplace_back(read_text(path)));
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
  if (const auto agreed = agreed_extent(file_, readings)) {
    return *agreed;
  }
  return ask_syntax_tree(readings, line).value_or(narrowest_extent(readings));
}

std::optional<Extent> ExtentFinder::ask_syntax_tree(const std::set<Reading>& readings,
                                                    int comment_line) {
  if (!nodes_ && context_.parse) {
    nodes_ = context_.parse();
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
