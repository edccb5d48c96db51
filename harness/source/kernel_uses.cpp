#include "source/kernel_uses.h"

#include <set>

#include "ptx/constant.h"
#include "source/macros.h"
#include "support/error.h"

namespace twinptx::source {
namespace {

int bracket_change(const Token& token) {
  return depth_change(token) + (token.text == "[" ? 1 : 0) - (token.text == "]" ? 1 : 0);
}

int angle_change(const Token& token) {
  if (token.text == "<") {
    return 1;
  }
  return is_one_of(token.text, {">", ">>"}) ? -static_cast<int>(token.text.size()) : 0;
}

// The lexer knows no CUDA, and so makes two tokens of "<<<".
bool are_chevrons(Tokens tokens, std::size_t at, char mark) {
  return at + 1 < tokens.size() && tokens[at].text == std::string(2, mark) &&
         tokens[at + 1].text == std::string(1, mark);
}

// The items of a list that starts with `tokens`, up to the mark that closes it.
std::vector<Tokens> list_items(Tokens tokens, bool has_types) {
  std::vector<Tokens> items;
  int depth = 0;
  int angles = 0;
  for (std::size_t first = 0, at = 0; at < tokens.size(); ++at) {
    const auto& token = tokens[at];
    depth += bracket_change(token);
    angles += has_types && depth == 0 ? angle_change(token) : 0;
    const bool is_last =
        depth < 0 ||
        (depth == 0 && (token.text == ";" || (!has_types && are_chevrons(tokens, at, '>'))));
    if (is_last || (depth == 0 && angles <= 0 && token.text == ",")) {
      items.push_back(tokens.subspan(first, at - first));
      first = at + 1;
    }
    if (is_last) {
      return items;
    }
  }
  return {};
}

std::string declared_name(Tokens parameter) {
  const auto end = std::ranges::find_if(
      parameter, [](const Token& token) { return is_one_of(token.text, {"=", "["}); });
  parameter = {parameter.begin(), end};
  if (parameter.size() < 2 || parameter.back().kind != TokenKind::word) {
    return "";
  }
  const auto name = parameter.back().text;
  const bool is_of_type =
      is_one_of(parameter[parameter.size() - 2].text, {"::", "struct"}) ||
      (parameter.size() == 2 && parameter[0].text == "const") ||
      is_one_of(name, {"int", "long", "short", "char", "const", "__restrict__", "__restrict"});
  return is_of_type ? "" : std::string(name);
}

// Works out the sizes in the launches of one file.
class SizeReader {
 public:
  SizeReader(Tokens tokens, const std::map<std::string_view, std::optional<Tokens>>& macros)
      : tokens_(tokens), macros_(macros) {}

  // `at` is where the expression stands, for the scopes of its variables.
  LaunchShape shape(Tokens expression, std::size_t at) {
    if (expression.size() > 2 && expression[0].text == "dim3") {
      return shape_of_list(expression.subspan(2), at);
    }
    if (!expression.empty() && expression[0].text == "{") {
      return shape_of_list(expression.subspan(1), at);
    }
    if (expression.size() != 1 || expression[0].kind != TokenKind::word) {
      const auto size = size_of(expression, at);
      return size != 0 ? LaunchShape{size, 1, 1} : LaunchShape{};
    }
    const auto name = declaration_of(expression[0].text, at);
    if (name && tokens_[*name - 1].text == "dim3" && tokens_[*name + 1].text != "=") {
      return shape_of_list(tokens_.subspan(*name + 2), *name);
    }
    if (const auto value =
            name ? list_items(tokens_.subspan(*name + 2), false) : std::vector<Tokens>{};
        name && !value.empty()) {
      return shape(value[0], *name);
    }
    const auto size = size_of(expression, at);
    return size != 0 ? LaunchShape{size, 1, 1} : LaunchShape{};
  }

 private:
  LaunchShape shape_of_list(Tokens rest, std::size_t at) {
    const auto items = list_items(rest, false);
    LaunchShape sizes{1, 1, 1};
    // dim3(x) may copy another.
    if (items.size() == 1) {
      return shape(items[0], at);
    }
    for (std::size_t axis = 0; axis < std::min(items.size(), sizes.size()); ++axis) {
      sizes[axis] = size_of(items[axis], at);
    }
    return items.empty() ? LaunchShape{} : sizes;
  }

  // The variable's name where it is initialised. Nothing if it is assigned to on the way there, or
  // is a parameter.
  [[nodiscard]] std::optional<std::size_t> declaration_of(std::string_view name,
                                                          std::size_t at) const {
    int closed_scopes = 0;
    bool is_assigned_since = false;
    while (at-- > 1) {
      const auto text = tokens_[at].text;
      closed_scopes = std::max(closed_scopes + (text == "}" ? 1 : 0) - (text == "{" ? 1 : 0), 0);
      if (text != name || at + 2 >= tokens_.size()) {
        continue;
      }
      const auto& before = tokens_[at - 1];
      const auto next = tokens_[at + 1].text;
      const bool follows_type =
          before.kind == TokenKind::word && !is_one_of(before.text, {"else", "return", "case"});
      if (follows_type && closed_scopes == 0) {
        const bool is_constant =
            is_one_of(next, {"=", "(", "{"}) && !is_assigned_since && !is_parameter(at);
        return is_constant ? std::optional(at) : std::nullopt;
      }
      const auto sign = next == "." && at + 3 < tokens_.size() ? tokens_[at + 3].text : next;
      const bool is_assigned =
          (sign.ends_with('=') && !is_one_of(sign, {"==", "!=", "<=", ">="})) ||
          is_one_of(sign, {"++", "--"}) || before.text == "&";
      is_assigned_since = is_assigned_since || (is_assigned && !follows_type);
    }
    return std::nullopt;
  }

  // Or the variable of a loop. Either has a value that is only its default or its first.
  [[nodiscard]] bool is_parameter(std::size_t at) const {
    while (at > 0 && tokens_[at - 1].kind == TokenKind::word) {
      --at;
    }
    return at > 0 && is_one_of(tokens_[at - 1].text, {"(", ",", "<"});
  }

  // With each name replaced by its value. Empty if one is not known.
  std::string constant_text(Tokens expression, std::size_t at) {
    constexpr int most_names = 200;
    std::string text;
    for (const auto& token : expression) {
      auto part = std::string(token.text);
      if (token.kind == TokenKind::number) {
        std::erase_if(part, [](char c) { return contains("'uUlL", {&c, 1}); });
      } else if (token.kind == TokenKind::word) {
        part = ++names_ < most_names ? text_of_name(token.text, at) : "";
      }
      if (part.empty()) {
        return "";
      }
      text += part + " ";
    }
    return text;
  }

  std::string text_of_name(std::string_view name, std::size_t at) {
    if (const auto macro = macros_.find(name); macro != macros_.end()) {
      return constant_text(macro->second.value_or(Tokens{}), at);
    }
    const auto declared = declaration_of(name, at);
    const auto value =
        declared ? list_items(tokens_.subspan(*declared + 2), false) : std::vector<Tokens>{};
    const auto text = declared && !value.empty() ? constant_text(value[0], *declared) : "";
    return text.empty() ? "" : "(" + text + ")";
  }

  // 0 if it is no constant. C's integer expressions are those of PTX.
  std::uint32_t size_of(Tokens expression, std::size_t at) {
    names_ = 0;
    const auto text = constant_text(expression, at);
    try {
      ptx::Lexer lexer(text, text);
      const auto value = text.empty() ? 0 : ptx::parse_integer_expression(lexer);
      return lexer.peek().empty() && std::in_range<std::int32_t>(value) && value > 0 ? value : 0;
    } catch (const Error&) {
      return 0;
    }
  }

  Tokens tokens_;
  const std::map<std::string_view, std::optional<Tokens>>& macros_;
  int names_ = 0;  // that one expression has led to
};

// One that has definitions which differ has no value.
std::map<std::string_view, std::optional<Tokens>> macro_bodies(const SourceFiles& files) {
  std::map<std::string_view, std::optional<Tokens>> macros;
  for (const auto& [path, file] : files) {
    const auto& lines = file.preprocessor_lines();
    for (std::size_t at = 0; at < lines.size(); ++at) {
      const auto& line = lines[at];
      if (line.name != "define" || line.arguments.empty()) {
        continue;
      }
      const auto body = Tokens(line.arguments).subspan(1);
      auto& known = macros.try_emplace(line.arguments[0].text, body).first->second;
      // A flag may have given it another.
      const bool is_default =
          at > 0 && lines[at - 1].opens_conditional() &&
          std::ranges::count(lines[at - 1].arguments, line.arguments[0].text, &Token::text) > 0;
      if (is_default ||
          (known && !std::ranges::equal(*known, body, {}, &Token::text, &Token::text))) {
        known.reset();
      }
    }
  }
  return macros;
}

// The token after the name at `at` and its template arguments.
std::size_t after_template_arguments(Tokens tokens, std::size_t at) {
  int angles = 0;
  int depth = 0;
  for (++at; at < tokens.size() && (angles > 0 || tokens[at].text == "<") && tokens[at].text != ";";
       ++at) {
    depth += bracket_change(tokens[at]);
    angles += depth == 0 ? angle_change(tokens[at]) : 0;
  }
  return at;
}

// The kernel's name is at `name`, and `next` is behind its template arguments.
LaunchSite site_at(Tokens tokens, std::size_t name, std::size_t next, SizeReader& reader) {
  if (!are_chevrons(tokens, next, '<')) {
    return {};
  }
  const auto sizes = list_items(tokens.subspan(next + 2), false);
  if (sizes.size() < 2) {
    return {};
  }
  return {reader.shape(sizes[0], name), reader.shape(sizes[1], name)};
}

}  // namespace

Strings parameter_names(const SourceFile& file, int line, std::string_view name) {
  constexpr int lines_of_head = 4;
  const auto tokens = file.tokens();
  for (const int first : {line, line - lines_of_head}) {
    for (auto at = file.first_token_from(first);
         at < tokens.size() && tokens[at].line <= line + lines_of_head; ++at) {
      const auto open =
          tokens[at].text == name ? after_template_arguments(tokens, at) : tokens.size();
      if (open < tokens.size() && tokens[open].text == "(") {
        Strings names;
        std::ranges::transform(list_items(tokens.subspan(open + 1), true),
                               std::back_inserter(names), declared_name);
        return names;
      }
    }
  }
  return {};
}

std::map<std::string, std::vector<LaunchSite>> launch_sites(const SourceFiles& files,
                                                            const Strings& names) {
  const std::set<std::string_view> wanted(names.begin(), names.end());
  const auto macros = macro_bodies(files);
  std::map<std::string, std::vector<LaunchSite>> sites;
  for (const auto& [path, file] : files) {
    const auto tokens = file.tokens();
    SizeReader reader(tokens, macros);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const auto next =
          wanted.contains(tokens[at].text) ? after_template_arguments(tokens, at) : tokens.size();
      if (next >= tokens.size() || tokens[next].text == "(") {
        continue;
      }
      add_unique(sites[std::string(tokens[at].text)], site_at(tokens, at, next, reader));
    }
    for (const auto& line : file.preprocessor_lines()) {
      for (const auto& token : line.arguments) {
        if (line.name == "define" && wanted.contains(token.text)) {
          add_unique(sites[std::string(token.text)], LaunchSite{});
        }
      }
    }
  }
  return sites;
}

}  // namespace twinptx::source
