#include "report/bug_report/check_script.h"

#include "support/shell_words.h"

namespace twinptx::report {
namespace {

constexpr std::string_view script_head = R"sh(#!/bin/sh
# Builds repro.cu with two compilers, and shows how they differ.
# Status: 0 the fault shows, 1 it does not, 2 that cannot be told here.
# BAD, GOOD, BAD_PTXAS and GOOD_PTXAS may name other programs than those below.
{}
set -u
cd "$(dirname "$0")" || exit 2
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT

)sh";

constexpr std::string_view verdict_by_ptx = R"sh(
# With no GPU, all that can be shown is that the code is still that of repro.ptx.
instructions() {{
  sed -nE 's|//.*||; s/(_INTERNAL_|_GLOBAL__N_)[0-9A-Za-z_]*//g; s/^[[:space:]]+([@a-z{{])/\1/p' "$1"
}}
instructions repro.ptx >"$work/recorded" && instructions "$work/bad.ptx" >"$work/new" || exit 2
if cmp -s "$work/recorded" "$work/new" && bad_ptxas --version | grep -qF {}; then
  echo {}
  exit 0
fi
echo "Cannot tell: the code is no longer that of repro.ptx, or ptxas is another version."
exit 2
)sh";

std::string shell_word(const std::string& word) { return quote_command({word}); }

// The program can be replaced through a variable.
std::string shell_function(std::string_view name, std::string_view variable, const Strings& words) {
  auto line = quoted_words(words);
  line.front() = fmt::format("\"${}\"", variable);
  line.emplace_back("\"$@\"");
  return fmt::format("[ \"${{{1}-}}\" ] || {1}={2}\n{0}() {{\n  {3}\n}}\n", name, variable,
                     shell_word(words.front()), wrapped_command(line, "    "));
}

std::string build_line(std::string_view side, const Strings& goal, std::string_view suffix) {
  Strings words{std::string(side), repro_name};
  append(words, quoted_words(goal));
  append(words, {"-o", fmt::format("\"$work/{}{}\"", side, suffix)});
  return wrapped_command(words, "  ");
}

std::string log_line(std::string_view side) {
  return fmt::format(R"({0}_ptxas -v "$work/{0}.ptx" -o "$work/{0}.cubin" 2>"$work/{0}.log")",
                     side);
}

std::string verdict_by_measure(const BugReport& report, const Measure& measure) {
  std::string text;
  for (const auto* const side : {"bad", "good"}) {
    const auto pattern = shell_word(measure.pattern);
    if (measure.source == MeasureSource::ptx) {
      text += fmt::format("{0}_figure=$(grep -cE {1} \"$work/{0}.ptx\")\n", side, pattern);
    } else {
      text += fmt::format(
          "{2} || exit 2\n"
          "{0}_figure=$(grep -oE {1} \"$work/{0}.log\" | sort -n | sed -n '$s/ .*//p')\n",
          side, pattern, log_line(side));
    }
  }
  const auto shown = [&](std::string_view side, const Recipe& recipe) {
    return fmt::format(
        "echo {} \"${{{}_figure:=0}}\"\n",
        shell_word(fmt::format("{}, {}:", compiler_title(recipe.variant), measure.what)), side);
  };
  return fmt::format("\n{}{}{}[ \"$bad_figure\" {} \"$good_figure\" ]\n", text,
                     shown("bad", report.bad), shown("good", report.good),
                     measure.bad > measure.good ? "-gt" : "-lt");
}

// The good build's output tells whether there is a GPU that runs this code.
std::string verdict_by_output(const BugReport& report, const ProgramOutput& output) {
  return fmt::format(
      "\n{0} || exit 2\n{1} || exit 2\n"
      "if [ \"$(\"$work/good\")\" = {2} ]; then\n"
      "  printed=$(\"$work/bad\")\n"
      "  echo {3} \"$printed\" {4}\n"
      "  [ \"$printed\" != {2} ]\n"
      "  exit\n"
      "fi\n",
      build_line("good", report.good.to_program, ""), build_line("bad", report.bad.to_program, ""),
      output.right, shell_word(compiler_title(report.bad.variant) + " prints"),
      shell_word(
          fmt::format("and {} prints {}", compiler_title(report.good.variant), output.right)));
}

std::string same_code_text(const BugReport& report) {
  if (!report.output) {
    return fmt::format("The code is that of repro.ptx, in which twinptx found: {}",
                       report.finding.message);
  }
  return fmt::format(
      "No GPU ran it. The code is that of repro.ptx, which printed {} on twinptx's emulator, and "
      "not {}.",
      report.output->wrong, report.output->right);
}

}  // namespace

std::string compiler_title(const VariantInfo& variant) {
  const auto flags = variant.flags.empty() ? "" : " " + quote_command(variant.flags);
  return fmt::format("{} {}{}", name_of(variant.compiler), variant.version, flags);
}

Strings quoted_words(const Strings& words) {
  Strings all;
  std::ranges::transform(words, std::back_inserter(all), shell_word);
  return all;
}

std::string wrapped_command(const Strings& quoted_words, std::string_view indent) {
  constexpr std::size_t widest_line = 92;
  std::string text;
  std::size_t column = 0;
  for (const auto& word : quoted_words) {
    const bool starts_line = column > 0 && column + word.size() > widest_line;
    text += starts_line ? fmt::format(" \\\n{}", indent) : std::string(column > 0 ? " " : "");
    text += word;
    column = (starts_line ? indent.size() : column + 1) + word.size();
  }
  return text;
}

std::string check_script(const BugReport& report) {
  auto text = fmt::format(script_head, check_script_mark);
  text += shell_function("bad", "BAD", report.bad.compiler);
  text += shell_function("good", "GOOD", report.good.compiler);
  text += shell_function("bad_ptxas", "BAD_PTXAS", report.bad.assembler);
  text += shell_function("good_ptxas", "GOOD_PTXAS", report.good.assembler);
  text += fmt::format("\n{} || exit 2\n", build_line("good", report.good.to_ptx, ".ptx"));
  const auto bad_line = build_line("bad", report.bad.to_ptx, ".ptx");
  if (!report.refusal.empty()) {
    return text + fmt::format(
                      "command -v \"$BAD\" >/dev/null || exit 2\n{} &&\n  {} && exit 1\n"
                      "[ ! -f \"$work/bad.log\" ] || cat \"$work/bad.log\"\n",
                      bad_line, log_line("bad"));
  }
  text += bad_line + " || exit 2\n";
  if (report.measure) {
    return text + verdict_by_measure(report, *report.measure);
  }
  if (report.output) {
    text += verdict_by_output(report, *report.output);
  }
  return text + fmt::format(verdict_by_ptx, shell_word("V" + report.bad.variant.ptxas_version),
                            shell_word(same_code_text(report)));
}

}  // namespace twinptx::report
