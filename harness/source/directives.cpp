#include "source/directives.h"

#include <strings.h>

#include <limits>

#include "model/selector.h"
#include "model/stated_launch.h"
#include "support/error.h"
#include "support/suggest.h"

namespace twinptx::source {
namespace {

constexpr std::string_view no_local_memory = "no-local-memory";

Fact parse_claimed_fact(std::string_view name) {
  Strings choices{std::string(no_local_memory)};
  for (const auto fact : facts_in_assertions()) {
    if (name_of(fact) == name) {
      return fact;
    }
    choices.emplace_back(name_of(fact));
  }
  throw Error("nothing is known as `{}`", name).hint(suggest_choice(name, choices));
}

Claim parse_claim(std::string_view text) {
  if (text == no_local_memory) {
    return {std::string(text), Fact::stack_bytes, 0, 0};
  }
  const auto at = std::min(text.find_first_of("<>="), text.size());
  const auto name = trim(text.substr(0, at));
  if (name == no_local_memory) {
    throw Error("`{}` takes no number", name).hint("write it alone, or limit stack_bytes");
  }
  const auto fact = parse_claimed_fact(name);
  const auto relation = text.substr(at, 2);
  const auto value = parse_integer(trim(text.substr(at + relation.size())));
  if (!value || !is_one_of(relation, {"<=", ">=", "=="})) {
    throw Error("`{}` needs <=, >= or == and a whole number", name);
  }
  Claim claim{std::string(text), fact, *value, *value};
  if (relation == "<=") {
    claim.least = 0;
  } else if (relation == ">=") {
    claim.most = std::numeric_limits<std::int64_t>::max();
  }
  return claim;
}

Strings compilers_named(std::string_view head) {
  Strings compilers;
  for (const auto name : split(after(head, "under "), ',')) {
    if (!trim(name).empty()) {
      compilers.emplace_back(trim(name));
    }
  }
  return compilers;
}

Directive parse_waiver(std::string_view text) {
  const auto head = trim(before(text, ":"));
  const auto id = trim(before(head, " under "));
  const auto reason = trim(after(text, ":"));
  if (reason.empty()) {
    throw Error("a waiver needs a reason").hint("write `twinptx: waive RULE: REASON`");
  }
  const auto rule = parse_rule(id);
  if (!rule) {
    throw Error("unknown rule `{}`", id).hint(suggest_choice(id, rule_ids()));
  }
  return {.compilers = compilers_named(head), .rule = *rule, .reason = std::string(reason)};
}

Directive parse_assertion(std::string_view text) {
  Directive assertion;
  if (text.starts_with("under ")) {
    assertion.compilers = compilers_named(before(text, ":"));
    require_known_compilers(assertion.compilers);
    text = after(text, ":");
  }
  for (const auto claim : split(text, ',')) {
    assertion.claims.push_back(parse_claim(trim(claim)));
  }
  return assertion;
}

std::string_view first_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, is_space)};
}

Directive parse_directive(std::string_view text) {
  const auto verb = first_word(text);
  const auto rest = trim(text.substr(verb.size()));
  if (verb == "waive") {
    return parse_waiver(rest);
  }
  if (verb == "assert") {
    return parse_assertion(rest);
  }
  if (verb == "launch") {
    parse_stated_launch(rest);
    return {.launch = std::string(rest)};
  }
  throw Error("a comment for twinptx starts with `waive`, `assert` or `launch`, not `{}`", verb);
}

std::string_view without_leading(std::string_view characters, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// Less the marks that open a comment or a line of a block, also Doxygen's.
std::string_view comment_body(std::string_view comment) {
  return trim(without_leading(" \t/*!<", comment));
}

// As in "// // twinptx: ...", or a line comment within a block: it went with the code it was about.
bool is_commented_out(std::string_view line, bool opens_comment) {
  if (opens_comment) {
    line = without_leading("/*!<", line);
  }
  const auto lead = before(line, "twinptx");
  return contains(lead, "//") || contains(lead, "/*");
}

// The word after "twinptx", in any case and with or without the colon.
std::string_view verb_in(std::string_view body) {
  constexpr std::string_view name = "twinptx";
  if (body.size() <= name.size() || strncasecmp(body.data(), name.data(), name.size()) != 0) {
    return "";
  }
  auto rest = trim(body.substr(name.size()));
  if (rest.starts_with(':')) {
    rest = trim(rest.substr(1));
  }
  return first_word(rest);
}

// "twinptx assert x" or "TwinPTX: assert x" would otherwise be a comment that guards nothing.
bool is_misspelt_assertion(std::string_view body) {
  return !body.starts_with("twinptx:") && verb_in(body) == "assert";
}

// What follows "twinptx:" in a comment that starts with it. "twinptx::" is the namespace.
std::optional<std::string_view> directive_text(std::string_view comment) {
  const auto body = comment_body(comment);
  if (is_misspelt_assertion(body)) {
    throw Error("an assertion starts with exactly `twinptx: assert`");
  }
  if (!body.starts_with("twinptx:") || body.starts_with("twinptx::")) {
    return std::nullopt;
  }
  return trim(before(after(body, ":"), "*/"));
}

// Each line of a block that is plainly a directive, or else the comment itself.
std::vector<Comment> candidates_in(const Comment& comment) {
  std::vector<Comment> lines;
  int number = comment.line;
  for (const auto line : split_lines(comment.text)) {
    const auto body = comment_body(line);
    const auto verb = verb_in(body);
    const bool is_directive =
        verb == "assert" || (is_one_of(verb, {"waive", "launch"}) && body.starts_with("twinptx:"));
    if (is_directive && !is_commented_out(line, number == comment.line)) {
      lines.push_back({body, number, comment.is_disabled});
    }
    ++number;
  }
  if (is_commented_out(before(comment.text, "\n"), true)) {
    return lines;
  }
  // A directive that opens a block may run on over its other lines.
  if (lines.empty() || (lines.size() == 1 && lines[0].line == comment.line)) {
    return {comment};
  }
  return lines;
}

// As in `f();  // NOLINT // twinptx: waive ...`. On a line of its own, such a comment is rather
// code or a directive that was commented out.
Comment without_other_remarks(Comment comment, const SourceFile& file) {
  const auto start = comment.text.find("// twinptx:");
  if (comment.text.starts_with("//") && start != std::string_view::npos &&
      !file.tokens_on(comment.line).empty()) {
    comment.text.remove_prefix(start);
  }
  return comment;
}

std::optional<Directive> directive_in(const Comment& comment, const std::string& path) {
  try {
    const auto text = directive_text(comment.text);
    if (!text) {
      return std::nullopt;
    }
    auto directive = parse_directive(*text);
    directive.line = comment.line;
    return directive;
  } catch (const Error& error) {
    throw Error("{}:{}: {}", path, comment.line, error.what()).hint(error.hint());
  }
}

// Above a macro that makes kernels, or a type or a namespace that holds none.
bool is_misplaced(const Directive& directive, const SourceFile& file) {
  const auto has_kernel = [](Tokens tokens) {
    return std::ranges::count(tokens, "__global__", &Token::text) > 0;
  };
  const auto& lines = file.preprocessor_lines();
  const auto below = std::ranges::find(lines, directive.line + 1, &PreprocessorLine::first_line);
  const bool stands_alone = file.tokens_on(directive.line).empty();
  if (stands_alone && below != lines.end() && below->name == "define" &&
      has_kernel(below->arguments)) {
    return true;
  }
  const auto first = file.first_token_from(directive.first_line);
  const auto end = std::max(first, file.first_token_from(directive.last_line + 1));
  const auto code = file.tokens().subspan(first, end - first);
  return !code.empty() && is_one_of(code[0].text, {"struct", "class", "union", "namespace"}) &&
         !has_kernel(code);
}

// Not if it is quoted.
bool reads_like_assertion(std::string_view comment_line) {
  const auto lead = before(comment_line, "twinptx:");
  const auto text = trim(after(comment_line, "twinptx:"));
  if (lead.ends_with('`') || lead.ends_with('"')) {
    return false;
  }
  const auto rest = trim(text.substr(first_word(text).size()));
  const auto name = rest.substr(0, rest.find_first_of(" \t<>=,*"));
  return is_one_of(name, {"under", no_local_memory}) ||
         std::ranges::any_of(facts_in_assertions(),
                             [&](Fact fact) { return name_of(fact) == name; });
}

}  // namespace

std::vector<int> stray_assertions(std::string_view text, const std::vector<Directive>& directives) {
  if (!contains(text, "twinptx: ")) {
    return {};
  }
  const SourceFile file{std::string(text)};
  std::vector<int> lines;
  for (const auto& comment : file.comments()) {
    int number = comment.line;
    for (const auto line : split_lines(comment.text)) {
      const bool is_directive = std::ranges::count(directives, number, &Directive::line) > 0;
      const bool is_live = !comment.is_disabled && !is_commented_out(line, number == comment.line);
      if (is_live && !is_directive && reads_like_assertion(line)) {
        lines.push_back(number);
      }
      ++number;
    }
  }
  return lines;
}

bool renames_its_lines(std::string_view text) {
  return std::ranges::any_of(split_lines(text), [](std::string_view line) {
    const auto word = first_word(trim(after(line, "#")));
    return trim(line).starts_with('#') && (word == "line" || parse_integer(word).has_value());
  });
}

std::vector<Directive> parse_directives(std::string_view text, const std::string& path,
                                        const BuildContext& context) {
  // Most files have neither a directive nor a misspelt one, and need not be lexed.
  if (!contains(text, "twinptx:") && !contains(text, "assert ") && !contains(text, "assert\t")) {
    return {};
  }
  const SourceFile file{std::string(text)};
  std::optional<ExtentFinder> extents;
  std::vector<Directive> directives;
  for (const auto& comment : file.comments()) {
    for (const auto& candidate : candidates_in(without_other_remarks(comment, file))) {
      auto directive = directive_in(candidate, path);
      if (!directive) {
        continue;
      }
      if (!extents) {
        extents.emplace(file, path, context);
      }
      static_cast<Extent&>(*directive) = extents->covered_by(candidate);
      directive->is_misplaced = is_misplaced(*directive, file);
      directives.push_back(std::move(*directive));
    }
  }
  return directives;
}

}  // namespace twinptx::source
