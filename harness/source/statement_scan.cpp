#include "source/statement_scan.h"

#include <cassert>

#include "support/text.h"

namespace twinptx::source {

bool StatementScan::ends_before(const Token& next) const {
  if (!may_end() || next.line == comment_line_) {
    return false;
  }
  const bool is_awaited = (next.text == "else" && ifs_without_else_ > 0) ||
                          (next.text == "while" && dos_without_while_ > 0);
  const bool goes_on = ending_ == Ending::brace && goes_on_after_brace(next);
  return !is_awaited && !goes_on;
}

// Braces also enclose initializers, lambdas and classes, none of which ends a statement.
bool StatementScan::goes_on_after_brace(const Token& next) const {
  if (depth_ < 0 || next.text == "}") {
    return false;
  }
  if (next.kind != TokenKind::punctuator) {
    return next.text == "catch";
  }
  // The body of a constructor, after `member{value}`.
  if (next.text == "{") {
    return brace_follows_name_;
  }
  const bool may_start_statement =
      is_one_of(next.text, {"(", "[", "*", "&", "+", "-", "++", "--", "!", "~", "::"});
  return !may_start_statement || !next.starts_line;
}

void StatementScan::advance_to(const Token& token) {
  assert(!ends_before(token));
  if (!has_started()) {
    first_line_ = token.line;
  }
  if (may_end()) {
    // The line `} else {` starts by closing a block that is none of the comment's business.
    depth_ = 0;
    ending_ = Ending::none;
  }
  if (depth_ <= 0) {
    last_line_ = token.line;
  }
}

void StatementScan::take(const Token& token) {
  advance_to(token);
  if (depth_ <= 0) {
    take_outside_brackets(token);
  } else if (token.text == "__global__" && is_function_) {
    is_lost_ = true;
  }
  depth_ += depth_change(token);
  if (depth_ <= 0 && token.text == "}" && constraint_ == Constraint::requires_expression) {
    constraint_ = Constraint::requires_clause;
  } else if (depth_ <= 0 && is_one_of(token.text, {";", "}"})) {
    ending_ = token.text == ";" ? Ending::semicolon : Ending::brace;
    last_line_ = token.line;
  }
}

void StatementScan::take_outside_brackets(const Token& token) {
  if (token.text == "if") {
    ++ifs_without_else_;
  } else if (token.text == "else" && ifs_without_else_ > 0) {
    --ifs_without_else_;
  } else if (token.text == "do") {
    ++dos_without_while_;
  } else if (token.text == "while" && dos_without_while_ > 0) {
    --dos_without_while_;
  } else if (token.text == "requires") {
    const bool is_first = constraint_ == Constraint::none;
    constraint_ = is_first ? Constraint::requires_clause : Constraint::requires_expression;
  } else if (is_one_of(token.text, {"__global__", "__device__"})) {
    is_function_ = true;
  } else if (token.text == "{") {
    brace_follows_name_ = follows_name_;
  }
  const bool is_name =
      token.kind == TokenKind::word && !is_one_of(token.text, {"else", "do", "try"});
  follows_name_ = is_name || token.text == ">";
}

void StatementScan::take(const Token& name, const BracketEffect& effect, int last_line) {
  advance_to(name);
  // With `} __global__ void next() {` in a macro, the statement ends where no line does.
  const bool closes_statement = depth_ > 0 && depth_ + effect.lowest_depth <= 0;
  if (closes_statement && effect.depth_change > effect.lowest_depth) {
    is_lost_ = true;
  }
  if (depth_ <= 0) {
    follows_name_ = false;
    brace_follows_name_ = false;
  }
  depth_ += effect.depth_change;
  if (depth_ <= 0 && effect.ends_statement) {
    ending_ = Ending::brace;
    last_line_ = last_line;
  }
}

}  // namespace twinptx::source
