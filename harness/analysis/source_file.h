// The little C++ that blame needs to read: which names a statement assigns, reads and writes.
// It works on tokens, so macros and aliases can mislead it; what it finds is called inferred.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"
#include "support/text.h"

namespace twinptx::analysis {

struct SourceToken {
  std::string_view text;
  int line = 0;
};

class SourceFile {
 public:
  explicit SourceFile(std::string text);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() = default;

  [[nodiscard]] std::string_view line(int number) const;
  [[nodiscard]] std::span<const SourceToken> tokens() const { return tokens_; }
  // The tokens of every statement that touches the line.
  [[nodiscard]] std::span<const SourceToken> statement(int line) const;
  [[nodiscard]] const std::vector<SourceToken>& comments() const { return comments_; }
  // The first and last line of the statement or function that starts on this line or after it.
  [[nodiscard]] std::pair<int, int> construct_from(int line) const;
  // The last line of the function that starts on this one.
  [[nodiscard]] int function_end(int line) const;
  // Where `name` was last declared with an initializer, up to `line` and in the same function.
  [[nodiscard]] std::optional<int> local_declaration(std::string_view name, int line) const;

 private:
  [[nodiscard]] std::size_t first_token(int line) const;

  std::string text_;
  std::vector<std::string_view> lines_;
  std::vector<SourceToken> tokens_;
  std::vector<SourceToken> comments_;
};

// By path.
using SourceFiles = std::map<std::string, SourceFile>;

struct StatementNames {
  Strings assigned;  // "a" of "a[i] += ..." and of "float a = ..."
  Strings stored;    // those of `assigned` that are subscripted or dereferenced
  Strings loaded;
  Strings passed;  // whole, or by address: "a" and "b" of "f(a, &b, &c[i])"
  Strings all;     // every identifier and keyword
  bool divides = false;
  bool adds = false;  // or subtracts
};

// Empty if the file is not among `files`.
StatementNames names_at(const SourceFiles& files, const Location& location);
std::string source_line(const SourceFiles& files, const Location& location);

}  // namespace twinptx::analysis
