#include "project/directives.h"

#include <strings.h>

#include <limits>

#include "analysis/rules.h"
#include "golden/ratchet.h"
#include "model/selector.h"
#include "source/extent.h"
#include "support/error.h"
#include "support/suggest.h"

namespace twinptx::project {
namespace {

Strings claimable_facts() {
  Strings facts{"no-local-memory", "registers", "occupancy_percent"};
  append(facts, golden::fact_names());
  return facts;
}

Claim parse_claim(std::string_view text) {
  if (text == "no-local-memory") {
    return {std::string(text), "stack_bytes", 0, 0};
  }
  const auto at = std::min(text.find_first_of("<>="), text.size());
  const std::string fact(trim(text.substr(0, at)));
  if (!is_in(fact, claimable_facts())) {
    throw Error("nothing is known as `{}`", fact).hint(suggest_choice(fact, claimable_facts()));
  }
  const auto relation = text.substr(at, 2);
  const auto value = parse_integer(trim(text.substr(at + relation.size())));
  if (!value || !is_one_of(relation, {"<=", ">=", "=="})) {
    throw Error("`{}` needs <=, >= or == and a whole number", fact);
  }
  return {std::string(text), fact, relation == "<=" ? 0 : *value,
          relation == ">=" ? std::numeric_limits<std::int64_t>::max() : *value};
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
  Directive waiver{.compilers = compilers_named(head),
                   .rule = std::string(trim(before(head, " under "))),
                   .reason = std::string(trim(after(text, ":")))};
  if (waiver.reason.empty()) {
    throw Error("a waiver needs a reason").hint("write `twinptx: waive RULE: REASON`");
  }
  if (analysis::find_rule(waiver.rule) == nullptr) {
    throw Error("unknown rule `{}`", waiver.rule)
        .hint(suggest_choice(waiver.rule, analysis::rule_ids()));
  }
  return waiver;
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

Directive parse_directive(std::string_view text) {
  const auto verb = before(text, " ");
  if (!is_one_of(verb, {"waive", "assert"})) {
    throw Error("a comment for twinptx starts with `waive` or `assert`, not `{}`", verb);
  }
  return (verb == "waive" ? parse_waiver : parse_assertion)(trim(after(text, " ")));
}

// "twinptx assert x" or "TwinPTX: assert x" would otherwise be a comment that guards nothing.
bool is_misspelt_assertion(std::string_view body) {
  constexpr std::string_view name = "twinptx";
  if (body.size() <= name.size() || strncasecmp(body.data(), name.data(), name.size()) != 0) {
    return false;
  }
  const auto rest = trim(body.substr(name.size()));
  return !body.starts_with("twinptx:") &&
         trim(rest.substr(rest.starts_with(':') ? 1 : 0)).starts_with("assert ");
}

// What follows "twinptx:" in a comment that starts with it. "twinptx::" is the namespace.
std::optional<std::string_view> directive_text(std::string_view comment) {
  const auto body =
      trim(comment.substr(std::min(comment.find_first_not_of("/*!"), comment.size())));
  if (is_misspelt_assertion(body)) {
    throw Error("an assertion starts with exactly `twinptx: assert`");
  }
  if (!body.starts_with("twinptx:") || body.starts_with("twinptx::")) {
    return std::nullopt;
  }
  return trim(before(after(body, ":"), "*/"));
}

// The comment itself, or else each line of a block that is plainly a directive.
std::vector<source::Comment> candidates_in(const source::Comment& comment) {
  std::vector<source::Comment> lines;
  int number = comment.line;
  for (const auto line : split_lines(comment.text)) {
    const auto body = line.substr(std::min(line.find_first_not_of(" \t/*!"), line.size()));
    if (body.starts_with("twinptx: assert ") || body.starts_with("twinptx: waive ")) {
      lines.push_back({body, number, comment.is_disabled});
    }
    ++number;
  }
  return lines.empty() || (lines.size() == 1 && lines[0].line == comment.line)
             ? std::vector{comment}
             : lines;
}

}  // namespace

std::vector<Directive> parse_directives(std::string_view text, const std::string& name) {
  std::vector<Directive> directives;
  if (!contains(text, "twinptx:") && !contains(text, "assert ")) {
    return directives;
  }
  const source::SourceFile file{std::string(text)};
  std::vector<source::Comment> comments;
  for (const auto& comment : file.comments()) {
    append(comments, candidates_in(comment));
  }
  const source::BuildContext context;
  source::ExtentFinder extents(file, context);
  for (const auto& comment : comments) {
    const int line = comment.line;
    try {
      if (const auto words = directive_text(comment.text)) {
        auto& directive = directives.emplace_back(parse_directive(*words));
        directive.line = line;
        const auto extent = extents.covered_by(comment);
        directive.first_line = extent.first_line;
        directive.last_line = extent.last_line;
        directive.has_body = extent.has_body;
      }
    } catch (const Error& error) {
      throw Error("{}:{}: {}", name, line, error.what()).hint(error.hint());
    }
  }
  return directives;
}

}  // namespace twinptx::project
