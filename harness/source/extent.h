// Which lines a comment covers: the statement or function whose first line it ends, or else the one
// below it. Tokens nearly always tell, and clang's syntax tree is asked only where they do not.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "source/macros.h"
#include "source/readings.h"
#include "source/source_file.h"
#include "support/files.h"

namespace twinptx::source {

struct Extent {
  int first_line = 0;
  int last_line = 0;
  bool has_body = false;  // the code is no mere declaration
  // If not, the code may go on below `last_line`. It never ends above it.
  bool is_certain = true;
};

// A statement or a declaration in a syntax tree.
struct SyntaxNode {
  int first_line = 0;
  int name_line = 0;  // of a statement, its first
  int last_line = 0;
};

// What is known of the build that read a file. Both parts are optional, and are used on demand.
struct BuildContext {
  std::vector<fs::path> headers;  // the user's, for their macros
  // The nodes that lie in the file, outer ones first. None if it could not be parsed.
  std::function<std::vector<SyntaxNode>()> parse;
};

class ExtentFinder {
 public:
  // Reads the headers. Both arguments must outlive this object.
  ExtentFinder(const SourceFile& file, const BuildContext& context);

  Extent covered_by(const Comment& comment);

 private:
  std::optional<Extent> ask_syntax_tree(const std::set<Reading>& readings, int comment_line);

  const SourceFile& file_;
  const BuildContext& context_;
  std::deque<SourceFile> headers_;
  Macros macros_;
  std::optional<std::vector<SyntaxNode>> nodes_;
};

}  // namespace twinptx::source
