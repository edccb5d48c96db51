#include "source/navigation.h"

#include "source/readings.h"
#include "support/text.h"

namespace twinptx::source {
namespace {

// A line that ends in ')' is taken for the head of an if or a loop, and so is a statement of its
// own.
bool is_last_of_statement(Tokens tokens, std::size_t at) {
  if (is_one_of(tokens[at].text, {";", "{", "}"})) {
    return true;
  }
  if (tokens[at].text != ")" || at + 1 == tokens.size()) {
    return false;
  }
  const auto& next = tokens[at + 1];
  return next.line > tokens[at].line && next.kind != TokenKind::punctuator;
}

// Whether the tokens end as the type of a declaration does: in a name, or in a name and `*`.
bool ends_in_type(Tokens tokens) {
  if (tokens.size() >= 2 && tokens.back().text == "*") {
    const auto& pointee = tokens[tokens.size() - 2];
    return pointee.kind == TokenKind::word || is_one_of(pointee.text, {">", ">>"});
  }
  return !tokens.empty() && tokens.back().kind == TokenKind::word;
}

// "= {}" in a parameter list closes nothing.
bool closes_body(Tokens tokens, std::size_t at) {
  const bool goes_on = at + 1 < tokens.size() && is_one_of(tokens[at + 1].text, {",", "{"});
  return tokens[at].text == "}" && !goes_on;
}

// By counting every brace, in all arms of conditionals and in no macro.
int line_of_closing_brace(const SourceFile& file, int line) {
  const auto tokens = file.tokens();
  int depth = 0;
  for (auto at = file.first_token_from(line); at < tokens.size(); ++at) {
    if (tokens[at].text == "{") {
      ++depth;
    } else if (tokens[at].text == "}") {
      --depth;
    }
    if (depth <= 0 && closes_body(tokens, at)) {
      return tokens[at].line;
    }
  }
  return file.line_count();
}

bool may_start_function(const Token& token) {
  return is_one_of(token.text, {"__global__", "__device__"});
}

// The line of the last `__global__` among the tokens, from line `first` to line `last`, or 0.
int last_global(Tokens tokens, int first, int last) {
  int line = 0;
  for (const auto& token : tokens) {
    if (token.text == "__global__" && token.line >= first && token.line <= last) {
      line = token.line;
    }
  }
  return line;
}

// The tokens from the end of the declaration before to the end of the line.
Tokens declaration_through(const SourceFile& file, int line) {
  const auto tokens = file.tokens();
  auto first = file.first_token_from(line);
  const auto end = first + file.tokens_on(line).size();
  for (; first > 0; --first) {
    const bool is_in_head = first < tokens.size() && is_one_of(tokens[first].text, {")", ">"});
    if (tokens[first - 1].text == ";" || (closes_body(tokens, first - 1) && !is_in_head)) {
      break;
    }
  }
  return tokens.subspan(first, end - first);
}

// Of "a = f(x, y), b[2];", which follows a type.
void add_declarators(Tokens tokens, Strings& names) {
  int depth = 0;
  bool expects_name = true;
  for (const auto& token : tokens) {
    depth += depth_change(token);
    if (depth < 0 || token.text == ";" || (expects_name && token.text == ">")) {
      return;
    }
    if (expects_name && token.kind == TokenKind::word && token.text != "const") {
      names.emplace_back(token.text);
      expects_name = false;
    } else if (depth == 0 && token.text == ",") {
      expects_name = true;
    }
  }
}

}  // namespace

Tokens statement_at(const SourceFile& file, int line) {
  constexpr int most_lines = 10;  // in each direction
  const auto tokens = file.tokens();
  auto first = file.first_token_from(line);
  auto end = first + file.tokens_on(line).size();
  if (first == end) {
    return {};
  }
  while (first > 0 && !is_last_of_statement(tokens, first - 1) &&
         tokens[first - 1].line > line - most_lines) {
    --first;
  }
  while (end < tokens.size() && !is_last_of_statement(tokens, end - 1) &&
         tokens[end].line < line + most_lines) {
    ++end;
  }
  return tokens.subspan(first, end - first);
}

int function_end(const SourceFile& file, int line) {
  const int counted = line_of_closing_brace(file, line);
  const auto first = file.first_token_from(line + 1);
  const auto end = std::max(first, file.first_token_from(counted + 1));
  if (std::ranges::none_of(file.tokens().subspan(first, end - first), may_start_function)) {
    return counted;
  }
  // The count may have run on into the next function. Following each #if and macro takes longer.
  Macros macros;
  macros.add_definitions(file);
  int last_line = counted;
  for (const auto& reading : find_readings(file, line, macros)) {
    if (reading.has_end && reading.next_line > reading.last_line) {
      last_line = std::min(last_line, reading.last_line);
    }
  }
  return last_line;
}

std::optional<int> kernel_head(const SourceFile& file, int line) {
  constexpr int most_lines = 20;
  const int first = line - most_lines + 1;
  const int head = last_global(declaration_through(file, line), first, line);
  if (head == 0) {
    return std::nullopt;
  }
  return head;
}

Strings names_declared_as(const SourceFile& file, std::string_view type, int line) {
  const auto tokens = file.tokens().first(file.first_token_from(line + 1));
  auto at = tokens.size();
  while (at > 0 && !may_start_function(tokens[at - 1])) {
    --at;
  }
  Strings names;
  for (; at < tokens.size(); ++at) {
    if (tokens[at].text == type) {
      add_declarators(tokens.subspan(at + 1), names);
    }
  }
  return names;
}

std::optional<int> local_declaration(const SourceFile& file, std::string_view name, int line) {
  const auto end = file.first_token_from(line) + file.tokens_on(line).size();
  for (auto tokens = file.tokens().first(end); tokens.size() > 2;
       tokens = tokens.first(tokens.size() - 1)) {
    if (may_start_function(tokens.back())) {
      break;
    }
    const auto name_at = tokens.size() - 2;
    if (tokens.back().text == "=" && tokens[name_at].text == name &&
        ends_in_type(tokens.first(name_at))) {
      return tokens[name_at].line;
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::source
