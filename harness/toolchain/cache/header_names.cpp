#include "toolchain/cache/header_names.h"

#include <array>

#include "support/text.h"

namespace twinptx::toolchain {
namespace {

constexpr std::size_t longest_header_name = 256;

// What follows "include", less the rest of "include_next".
std::string_view without_next(std::string_view rest) {
  return rest.starts_with("_next") ? after(rest, "_next") : rest;
}

// "if A" of "# if A"; empty for a line that is no directive.
std::string_view directive_in(std::string_view line) {
  return trim(line).starts_with('#') ? trim(after(line, "#")) : "";
}

// Whether the word that follows `text` is tested for or defined, and not used.
bool only_names_a_macro(std::string_view text) {
  return std::ranges::any_of(
      std::array{"defined", "defined(", "defined (", "ifdef", "ifndef", "define"},
      [&](std::string_view ending) { return text.ends_with(ending); });
}

// What follows each use of __has_include or __has_include_next, less blanks.
std::vector<std::string_view> texts_after_probes(std::string_view text) {
  constexpr std::string_view probe = "__has_include";
  std::vector<std::string_view> texts;
  for (auto at = text.find(probe); at != std::string_view::npos; at = text.find(probe, at + 1)) {
    if (!only_names_a_macro(trim(text.substr(0, at)))) {
      texts.push_back(trim(without_next(text.substr(at + probe.size()))));
    }
  }
  return texts;
}

// "(<a>)" or "("a")"
bool is_literal_call(std::string_view call) {
  const auto operand = trim(after(call, "("));
  return call.starts_with('(') && (operand.starts_with('<') || operand.starts_with('"'));
}

// In a condition: "(NAME)", or a comment that hides the operand.
bool hides_operand(std::string_view call) {
  return call.starts_with("/*") || (call.starts_with('(') && !is_literal_call(call));
}

// In a macro with parameters: "(#x)", "(<x>)" or "(QUOTE(x))", but not "(x)".
bool makes_up_operand(std::string_view call) {
  const auto operand = trim(before(after(call, "("), ")"));
  return call.starts_with('(') && !operand.starts_with('"') &&
         !std::ranges::all_of(operand, is_word);
}

// "define F(x)", of which `definition` is all behind "define".
bool has_parameters(std::string_view definition) {
  const auto* const end = std::ranges::find_if_not(definition, is_word);
  return end != definition.end() && *end == '(';
}

bool probes_for_unknown_name(std::string_view line) {
  const auto calls = texts_after_probes(line);
  const auto directive = directive_in(line);
  if (!directive.starts_with("define")) {
    return std::ranges::any_of(calls, hides_operand);
  }
  return has_parameters(trim(after(directive, "define"))) &&
         std::ranges::any_of(calls, makes_up_operand);
}

void add_delimited_names(std::string_view line, std::vector<SoughtHeader>& headers) {
  for (auto open = line.find_first_of("<\""); open != std::string_view::npos;
       open = line.find_first_of("<\"", open + 1)) {
    const bool is_quoted = line[open] == '"';
    const auto rest = line.substr(open + 1, longest_header_name);
    const auto name = rest.substr(0, rest.find_first_of("<>\" ,()%\\"));
    if (!name.empty() && rest.substr(name.size()).starts_with(is_quoted ? '"' : '>')) {
      headers.push_back({name, is_quoted, true});
    }
  }
}

}  // namespace

std::vector<SoughtHeader> sought_headers(std::string_view text) {
  std::vector<SoughtHeader> headers;
  for (const auto* word : {"include", "INCLUDE"}) {
    for (auto rest = after(text, word); !rest.empty(); rest = after(rest, word)) {
      const auto line = without_next(rest).substr(0, longest_header_name);
      const auto open = line.find_first_not_of(" \t(");
      if (open == std::string_view::npos || (line[open] != '<' && line[open] != '"')) {
        continue;
      }
      const auto name = line.substr(open + 1);
      headers.push_back({name.substr(0, name.find_first_of(">\"\n")), line[open] == '"',
                         contains(line.substr(0, open), "(")});
    }
  }
  return headers;
}

std::vector<SoughtHeader> possible_probes(std::string_view text) {
  std::vector<SoughtHeader> headers;
  bool is_continued = false;
  for (const auto line : split_lines(text)) {
    const auto directive = directive_in(line);
    const bool counts = is_continued || directive.starts_with("if") ||
                        directive.starts_with("elif") || directive.starts_with("define");
    if (counts) {
      add_delimited_names(line, headers);
    }
    is_continued = counts && line.ends_with('\\');
  }
  return headers;
}

bool has_computed_include(std::string_view text) {
  return std::ranges::any_of(split_lines(text), [](std::string_view line) {
    const auto directive = directive_in(line);
    const auto operand = trim(without_next(after(directive, "include")));
    return directive.starts_with("include") && !operand.starts_with('<') &&
           !operand.starts_with('"');
  });
}

bool probes_through_macro(std::string_view text) {
  if (contains(text, "__has_embed")) {
    return true;
  }
  return contains(text, "__has_include") &&
         std::ranges::any_of(split_lines(text), probes_for_unknown_name);
}

bool defines_probe(std::string_view text) {
  return !std::ranges::all_of(texts_after_probes(text), is_literal_call);
}

bool reads_unlisted_file(std::string_view text) {
  return contains(text, ".incbin") || contains(text, R"(.include \")") ||
         contains(text, R"(.include ")");
}

bool names_clock(std::string_view text) {
  return contains(text, "__DATE__") || contains(text, "__TIME__") ||
         contains(text, "__TIMESTAMP__");
}

}  // namespace twinptx::toolchain
