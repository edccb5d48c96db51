#include "report/bug_report/bug_markdown.h"

#include "report/bug_report/check_script.h"
#include "report/ci/markdown_text.h"

namespace twinptx::report {
namespace {

// A tracker takes only so much. The files beside the report are whole.
constexpr std::size_t most_source_lines = 200;
constexpr std::size_t most_listing_lines = 150;

bool is_of_ptxas(const BugReport& report) {
  return report.finding.rule == Rule::assembler_mismatch;
}

// The finding's message calls a variant by its name.
std::string title_cell(const Recipe& recipe) {
  const auto& variant = recipe.variant;
  const auto title = markdown_code(compiler_title(variant));
  const bool has_plain_name = variant.name.starts_with(name_of(variant.compiler));
  return has_plain_name ? title : fmt::format("{} ({})", title, markdown_prose(variant.name));
}

std::string summary_part(const BugReport& report) {
  const auto& finding = report.finding;
  const auto& bad = report.bad.variant;
  const auto culprit = is_of_ptxas(report)
                           ? "ptxas " + bad.ptxas_version
                           : fmt::format("{} {}", name_of(bad.compiler), bad.version);
  auto text = fmt::format("# {}, {}: {}\n\nIn {}", culprit, report.arch,
                          markdown_prose(finding.message), markdown_code(finding.kernel));
  if (finding.location.line > 0 && finding.location.file.ends_with(repro_name)) {
    text += fmt::format(", on line {} of `{}`", finding.location.line, repro_name);
  }
  text += fmt::format(". The finding is twinptx's `{}`.\n\n", name_of(finding.rule));
  if (!finding.details.empty()) {
    text += markdown_block(join(finding.details, "\n"), "") + "\n";
  }
  const auto table = [&](std::string_view what, const auto& wrong, const auto& right) {
    return fmt::format("| Built with | {} |\n|---|---|\n{}{}\n", what,
                       markdown_row({title_cell(report.bad), fmt::format("**{}**", wrong)}),
                       markdown_row({title_cell(report.good), fmt::format("{}", right)}));
  };
  if (report.measure) {
    const bool is_of_log = report.measure->source == MeasureSource::log;
    text += table(report.measure->what + (is_of_log ? ", by `ptxas -v`" : " in the PTX"),
                  report.measure->bad, report.measure->good);
  } else if (report.output) {
    text += table("the program prints", report.output->wrong, report.output->right);
    text +=
        "These values are from twinptx's emulator, which found no race or memory fault in the "
        "launch. On a GPU, `check.sh` runs both builds.\n\n";
  } else if (!report.refusal.empty()) {
    text += markdown_block(report.refusal, "") + "\n";
  }
  return text;
}

std::string commands_of(const Recipe& recipe, const std::string& name, bool has_main) {
  const auto line = [&](Strings words, const Strings& goal, const Strings& files) {
    append(words, goal);
    append(words, files);
    return wrapped_command(quoted_words(words), "  ") + "\n";
  };
  auto text = fmt::format("# {}: {}\n", name, recipe.version_text);
  text += line(recipe.compiler, recipe.to_ptx, {repro_name, "-o", name + ".ptx"});
  text += line(recipe.assembler, {"-v"}, {name + ".ptx", "-o", name + ".cubin"});
  if (has_main) {
    text += line(recipe.compiler, {repro_name, "-o", name}, recipe.to_program);
    text += fmt::format("./{}\n", name);
  }
  return text;
}

std::string reproduction_part(const BugReport& report) {
  const bool has_main = report.output.has_value();
  const auto commands =
      commands_of(report.bad, "bad", has_main) + "\n" + commands_of(report.good, "good", has_main);
  auto text = fmt::format("## To reproduce\n\n`{}`:\n\n{}\n{}\n", repro_name,
                          markdown_block(report.source, "cuda", most_source_lines),
                          markdown_block(commands, "sh", most_source_lines));
  if (is_of_ptxas(report)) {
    text += fmt::format("`{}`, which is all that ptxas needs:\n\n{}\n", repro_ptx_name,
                        markdown_block(report.bad_ptx, "ptx", most_source_lines));
  }
  return text;
}

std::string versions_part(const BugReport& report) {
  std::string text = "## Versions\n\n| Compiler | ptxas | Verdict |\n|---|---|---|\n";
  for (const auto& [variant, has_fault] : report.versions) {
    std::string verdict = "does not build it";
    if (has_fault) {
      verdict = *has_fault ? "**bad**" : "good";
    }
    text += markdown_row({markdown_code(compiler_title(variant)), variant.ptxas_version, verdict});
  }
  return text + "\n";
}

std::string pass_part(const Bisection& bisection) {
  const auto pass = markdown_code(bisection.pass);
  if (bisection.outcome == Bisection::Outcome::found) {
    return fmt::format(
        "## Pass\n\nIt goes wrong at {0}, pass {1} of {2}: the fault shows with `-mllvm "
        "-opt-bisect-limit={1}`, and not with {3}.\n\n",
        pass, bisection.number, bisection.passes, bisection.number - 1);
  }
  if (bisection.outcome == Bisection::Outcome::unknown) {
    return "";
  }
  auto text = fmt::format(
      "## Pass\n\nBisection names no pass. With `-mllvm -opt-bisect-limit`, the fault is there "
      "before "
      "the first of {} passes, and after each quarter of them. So it comes from the front end or "
      "the "
      "lowering, or is an optimisation that is missed.",
      bisection.passes);
  if (!bisection.pass.empty()) {
    text += fmt::format(
        " {} turns stack slots into registers, and leaves this one when it last "
        "runs, as pass {}.",
        pass, bisection.number);
  }
  return text + "\n\n";
}

std::string listings_part(const BugReport& report) {
  std::string text = "## Listings\n\n";
  const auto add = [&](const KernelCode& code, const Recipe& recipe, std::string_view kind,
                       const std::optional<CodeText>& listing) {
    if (listing && code.variant == recipe.variant.name && code.kernel == report.finding.kernel) {
      text += fmt::format("{} under {}:\n\n{}\n", kind, title_cell(recipe),
                          markdown_block(join(listing->lines, "\n"), "", most_listing_lines));
    }
  };
  for (const auto* const recipe : {&report.bad, &report.good}) {
    for (const auto& code : is_of_ptxas(report) ? std::vector<KernelCode>() : report.listings) {
      add(code, *recipe, "PTX", code.ptx);
    }
  }
  for (const auto* const recipe : {&report.bad, &report.good}) {
    for (const auto& code : report.listings) {
      add(code, *recipe, "SASS", code.sass);
    }
  }
  return text;
}

std::string limits_part(const Strings& not_checked) {
  std::string text = not_checked.empty() ? "" : "## Not checked\n\n";
  for (const auto& limit : not_checked) {
    text += fmt::format("- {}\n", markdown_line(limit));
  }
  return not_checked.empty() ? text : text + "\n";
}

}  // namespace

std::string bug_markdown(const BugReport& report) {
  auto text = summary_part(report) + reproduction_part(report) + versions_part(report) +
              pass_part(report.bisection) + limits_part(report.not_checked) + listings_part(report);
  text.pop_back();
  return text;
}

}  // namespace twinptx::report
