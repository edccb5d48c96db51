// Which lines a comment covers: the statement or function whose first line it ends, or else the one
// below it. Tokens nearly always tell, and clang's syntax tree is asked only where they do not.
#pragma once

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
  // Set if the end is in doubt: the code then ends somewhere from `last_line` to this line.
  std::optional<int> farthest_line;
};

// A statement or a declaration in a syntax tree.
struct SyntaxNode {
  int first_line = 0;
  int name_line = 0;  // of a statement, its first
  int last_line = 0;
};

// What is known of the build that read a file. Either part may be missing.
struct BuildContext {
  // The user's, for their macros. Without any, those that lie beside the file are sought.
  std::vector<fs::path> headers;
  // The nodes that lie in one file, outer ones first. None if it could not be parsed.
  std::function<std::vector<SyntaxNode>(const fs::path& file)> parse;
};

class ExtentFinder {
 public:
  // Reads the headers. The file and the context must outlive this object.
  ExtentFinder(const SourceFile& file, fs::path path, const BuildContext& context);

  Extent covered_by(const Comment& comment);

 private:
  const SourceFile* read_header(const fs::path& path);
  void read_quoted_includes(const SourceFile& file, const fs::path& path);
  std::optional<Extent> ask_syntax_tree(const std::set<Reading>& readings, int comment_line);

  const SourceFile& file_;
  fs::path path_;
  const BuildContext& context_;
  SourceFiles headers_;
  Macros macros_;
  std::optional<std::vector<SyntaxNode>> nodes_;
};

}  // namespace twinptx::source
