#include "analysis/source_file.h"

namespace twinptx::analysis {
namespace {

using Tokens = std::span<const SourceToken>;

bool is_identifier(std::string_view token) {
  return !token.empty() && is_word(token[0]) && !is_digit(token[0]);
}

std::size_t length_through(std::string_view text, std::string_view closer, std::size_t from) {
  const auto end = text.find(closer, from);
  return end == std::string_view::npos ? text.size() : end + closer.size();
}

// The length of a comment, literal or preprocessor line at the start of `text`, or 0.
std::size_t skipped_length(std::string_view text) {
  if (text.starts_with("//") || text.starts_with('#')) {
    return length_through(text, "\n", 0);
  }
  if (text.starts_with("/*")) {
    return length_through(text, "*/", 2);
  }
  if (text[0] != '"' && text[0] != '\'') {
    return is_space(text[0]) ? 1 : 0;
  }
  std::size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return std::min(at + 1, text.size());
}

std::size_t token_length(std::string_view text) {
  const auto in_token = [&](char c) {
    return is_word(c) || (is_digit(text[0]) && (c == '\'' || c == '.'));
  };
  if (is_word(text[0])) {
    return static_cast<std::size_t>(std::ranges::find_if_not(text, in_token) - text.begin());
  }
  if (text.starts_with("<<=") || text.starts_with(">>=")) {
    return 3;
  }
  const bool pair =
      text.starts_with("->") || text.starts_with("::") ||
      (text.substr(1).starts_with('=') && contains("+-*/%&|^<>=!", text.substr(0, 1)));
  return pair ? 2 : 1;
}

bool is_assignment(std::string_view token) {
  return token.ends_with('=') && !is_one_of(token, {"==", "!=", "<=", ">="});
}

// The index of the bracket that tokens[close] closes.
std::size_t opening(Tokens tokens, std::size_t close) {
  int depth = 0;
  for (auto at = close;; --at) {
    depth += is_one_of(tokens[at].text, {")", "]"}) ? 1 : 0;
    depth -= is_one_of(tokens[at].text, {"(", "["}) ? 1 : 0;
    if (depth == 0 || at == 0) {
      return at;
    }
  }
}

// The first name from `at` on that is not part of a cast's type.
std::string_view first_value_name(Tokens tokens, std::size_t at) {
  for (; at + 1 < tokens.size(); ++at) {
    const auto next = tokens[at + 1].text;
    const bool starts_cast =
        next == "*" && at + 2 < tokens.size() && is_one_of(tokens[at + 2].text, {")", ">"});
    if (is_identifier(tokens[at].text) && !is_identifier(next) && !starts_cast &&
        !is_one_of(next, {"<", "::", "("})) {
      return tokens[at].text;
    }
  }
  return "";
}

// The variable that the expression ending at tokens[last] starts from: "a" of "a[i].b->c".
std::string_view root_name(Tokens tokens, std::size_t last) {
  while (last > 0) {
    if (tokens[last].text == ")") {
      return first_value_name(tokens, opening(tokens, last));
    }
    if (tokens[last].text == "]") {
      last = std::max<std::size_t>(opening(tokens, last), 1) - 1;
    } else if (last > 1 && is_one_of(tokens[last - 1].text, {".", "->"})) {
      last -= 2;
    } else {
      break;
    }
  }
  return is_identifier(tokens[last].text) ? tokens[last].text : "";
}

// The variable whose memory the operator at tokens[at] reaches, if it is such an operator.
std::string_view dereferenced_name(Tokens tokens, std::size_t at) {
  const auto previous = at == 0 ? ";" : tokens[at - 1].text;
  const bool follows_value = is_word(previous[0]) || is_one_of(previous, {")", "]"});
  if (is_one_of(tokens[at].text, {"[", "->"}) && follows_value) {
    return root_name(tokens, at - 1);
  }
  const bool is_unary_star = tokens[at].text == "*" && (!follows_value || previous == "return");
  const bool is_intrinsic = previous.starts_with("__ld") && tokens[at].text == "(";
  return is_unary_star || is_intrinsic ? first_value_name(tokens, at) : "";
}

bool is_passed_whole(Tokens tokens, std::size_t at) {
  return at > 0 && at + 1 < tokens.size() && is_identifier(tokens[at].text) &&
         is_one_of(tokens[at - 1].text, {"(", ",", "&"}) &&
         is_one_of(tokens[at + 1].text, {")", ",", ";", ":"});
}

void add_name(Strings& names, std::string_view name) {
  if (!name.empty()) {
    add_unique(names, name);
  }
}

void read_assignment(Tokens tokens, std::size_t at, StatementNames& names) {
  const auto name = root_name(tokens, at - 1);
  add_name(names.assigned, name);
  if (is_in(name, names.loaded)) {
    add_name(names.stored, name);
    if (tokens[at].text == "=") {
      std::erase(names.loaded, name);
    }
  }
}

// Both ends of a memcpy are accessed, and it is not known which one a given instruction is.
void read_memcpy(Tokens tokens, std::size_t at, StatementNames& names) {
  const auto comma =
      std::ranges::find(tokens.subspan(at), ",", &SourceToken::text) - tokens.begin();
  for (const auto from : {at + 1, static_cast<std::size_t>(comma)}) {
    add_name(names.stored, first_value_name(tokens, from));
    add_name(names.loaded, first_value_name(tokens, from));
  }
}

}  // namespace

SourceFile::SourceFile(std::string text) : text_(std::move(text)), lines_(split_lines(text_)) {
  int line = 1;
  for (std::string_view rest = text_; !rest.empty();) {
    const auto skipped = skipped_length(rest);
    const auto piece = rest.substr(0, skipped > 0 ? skipped : token_length(rest));
    if (skipped == 0) {
      tokens_.push_back({piece, line});
    } else if (piece.starts_with('/')) {
      comments_.push_back({piece, line});
    }
    line += static_cast<int>(std::ranges::count(piece, '\n'));
    rest.remove_prefix(piece.size());
  }
}

std::string_view SourceFile::line(int number) const {
  return number > 0 && std::cmp_less_equal(number, lines_.size())
             ? lines_[static_cast<std::size_t>(number) - 1]
             : "";
}

std::size_t SourceFile::first_token(int line) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(tokens_, line, {}, &SourceToken::line) -
                                  tokens_.begin());
}

Tokens SourceFile::statement(int line) const {
  const auto ends_statement = [&](std::size_t at) {
    return is_one_of(tokens_[at].text, {";", "{", "}"});
  };
  // A line that ends in ')' is taken for the head of an if or a loop, and so is a statement of its
  // own.
  const auto ends_line = [&](std::size_t at) {
    return ends_statement(at) ||
           (tokens_[at].text == ")" && at + 1 < tokens_.size() &&
            tokens_[at + 1].line > tokens_[at].line && is_word(tokens_[at + 1].text[0]));
  };
  auto first = first_token(line);
  auto last = first_token(line + 1);
  if (first == last) {
    return {};
  }
  while (first > 0 && !ends_line(first - 1) && tokens_[first - 1].line > line - 10) {
    --first;
  }
  while (last < tokens_.size() && !ends_line(last - 1) && tokens_[last].line < line + 10) {
    ++last;
  }
  return Tokens(tokens_).subspan(first, last - first);
}

std::pair<int, int> SourceFile::construct_from(int line) const {
  const auto rest = Tokens(tokens_).subspan(first_token(line));
  int depth = 0;
  for (const auto& [text, number] : rest) {
    depth += (is_one_of(text, {"(", "{"}) ? 1 : 0) - (is_one_of(text, {")", "}"}) ? 1 : 0);
    if (depth <= 0 && is_one_of(text, {";", "}"})) {
      return {rest.front().line, number};
    }
  }
  return {line, line};
}

int SourceFile::function_end(int line) const {
  int depth = 0;
  for (auto at = first_token(line); at < tokens_.size(); ++at) {
    depth += tokens_[at].text == "{" ? 1 : 0;
    // "= {}" in a parameter list closes nothing.
    if (tokens_[at].text == "}" && --depth <= 0 &&
        (at + 1 == tokens_.size() || !is_one_of(tokens_[at + 1].text, {",", "{"}))) {
      return tokens_[at].line;
    }
  }
  return static_cast<int>(lines_.size());
}

std::optional<int> SourceFile::local_declaration(std::string_view name, int line) const {
  for (auto at = first_token(line + 1);
       at > 2 && !is_one_of(tokens_[at - 1].text, {"__global__", "__device__"}); --at) {
    const auto type = tokens_[at - 3].text;
    const bool is_pointer = type == "*" && at > 3 &&
                            (is_identifier(tokens_[at - 4].text) || tokens_[at - 4].text == ">");
    if (tokens_[at - 1].text == "=" && tokens_[at - 2].text == name &&
        (is_pointer || is_identifier(type))) {
      return tokens_[at - 2].line;
    }
  }
  return std::nullopt;
}

StatementNames names_at(const SourceFiles& files, const Location& location) {
  const auto file = files.find(location.file);
  const auto tokens = file == files.end() ? Tokens() : file->second.statement(location.line);
  StatementNames names;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const auto token = tokens[at].text;
    depth += (token == "(" ? 1 : 0) - (token == ")" ? 1 : 0);
    add_name(names.all, is_identifier(token) ? token : "");
    add_name(names.loaded, dereferenced_name(tokens, at));
    add_name(names.passed, is_passed_whole(tokens, at) ? token : "");
    names.divides = names.divides || is_one_of(token, {"/", "%", "/=", "%="});
    names.adds = names.adds || is_one_of(token, {"+", "-", "+=", "-="});
    if (at > 0 && depth <= 0 && is_assignment(token) && tokens[at - 1].text != "[") {
      read_assignment(tokens, at, names);
    } else if (token.ends_with("memcpy")) {
      read_memcpy(tokens, at, names);
    }
  }
  return names;
}

std::string source_line(const SourceFiles& files, const Location& location) {
  const auto file = files.find(location.file);
  return file == files.end() ? "" : std::string(file->second.line(location.line));
}

}  // namespace twinptx::analysis
