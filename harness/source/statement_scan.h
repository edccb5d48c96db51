// Finds where one statement or function ends, from its tokens as they come.
#pragma once

#include <compare>
#include <cstdint>

#include "source/lexer.h"
#include "source/macros.h"

namespace twinptx::source {

// A statement ends at a `;` or `}` outside all brackets, unless the next token carries it on, as
// `else` does. So ask ends_before() of each token, and only then take() it.
class StatementScan {
 public:
  // Whatever starts on the comment's own line belongs to the statement.
  explicit StatementScan(int comment_line) : comment_line_(comment_line) {}

  [[nodiscard]] bool ends_before(const Token& next) const;
  void take(const Token& token);
  // For the use of a macro, from its name to its last line.
  void take(const Token& name, const BracketEffect& effect, int last_line);

  [[nodiscard]] bool has_started() const { return first_line_ > 0; }
  [[nodiscard]] bool may_end() const { return ending_ != Ending::none; }
  // The tokens make no sense, so something unseen must have closed a bracket.
  [[nodiscard]] bool is_lost() const { return is_lost_; }

  [[nodiscard]] int first_line() const { return first_line_; }
  // Until the statement may end, the last line of its head: the least that it can hold.
  [[nodiscard]] int last_line() const { return last_line_; }

  auto operator<=>(const StatementScan&) const = default;

 private:
  enum class Ending : std::uint8_t { none, semicolon, brace };
  // In `requires requires(T t) { ... }`, the braces are not yet those of the body.
  enum class Constraint : std::uint8_t { none, requires_clause, requires_expression };

  [[nodiscard]] bool goes_on_after_brace(const Token& next) const;
  void advance_to(const Token& token);
  void take_outside_brackets(const Token& token);

  int comment_line_ = 0;
  int first_line_ = 0;
  int last_line_ = 0;
  int depth_ = 0;  // below zero if the comment stands inside brackets that have now closed
  int ifs_without_else_ = 0;
  int dos_without_while_ = 0;
  Ending ending_ = Ending::none;
  Constraint constraint_ = Constraint::none;
  bool follows_name_ = false;
  bool brace_follows_name_ = false;  // as that of an initializer does
  bool is_function_ = false;         // and so can hold no kernel
  bool is_lost_ = false;
};

}  // namespace twinptx::source
