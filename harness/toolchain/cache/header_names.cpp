#include "toolchain/cache/header_names.h"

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

bool has_probe_of_macro(std::string_view line) {
  for (auto rest = after(line, "__has_include"); !rest.empty();
       rest = after(rest, "__has_include")) {
    const auto call = trim(without_next(rest));
    const auto operand = trim(after(call, "("));
    if (call.starts_with('(') && !operand.starts_with('<') && !operand.starts_with('"')) {
      return true;
    }
  }
  return false;
}

bool has_probe_of_macro(std::string_view text, bool in_definition) {
  return contains(text, "__has_include") &&
         std::ranges::any_of(split_lines(text), [&](std::string_view line) {
           return directive_in(line).starts_with("define") == in_definition &&
                  has_probe_of_macro(line);
         });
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

bool probes_through_macro(std::string_view text) { return has_probe_of_macro(text, false); }

bool defines_probe(std::string_view text) { return has_probe_of_macro(text, true); }

bool names_clock(std::string_view text) {
  return contains(text, "__DATE__") || contains(text, "__TIME__") ||
         contains(text, "__TIMESTAMP__");
}

}  // namespace twinptx::toolchain
