#include "report/ci/github.h"

#include "model/unit_label.h"
#include "report/common/finding_groups.h"
#include "report/common/gaps.h"
#include "report/common/places.h"
#include "report/common/plain_text.h"

namespace twinptx::report {
namespace {

// The runner also obeys its older syntax, "##[command]", anywhere in a line.
std::string command_data(std::string_view text) {
  const auto safe = replace_all(printable(text), "##[", "## [");
  return replace_all(replace_all(safe, "%", "%25"), "\n", "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

// The arguments of a command, from "file=" to the end of the message.
std::string annotation(const Report& report, const Location& place, std::string_view title,
                       std::string_view message) {
  const auto file = without_unit_label(repository_path(report, place.file));
  const bool is_in_repository = !file.empty() && !file.starts_with('/');
  std::string where;
  if (is_in_repository) {
    where = fmt::format("file={},", command_property(file));
  }
  if (is_in_repository && place.line > 0) {
    where += fmt::format("line={},", place.line);
  }
  return fmt::format("{}title={}::{}", where, command_property(fmt::format("twinptx: {}", title)),
                     command_data(message));
}

// GitHub shows ten of each level for a step, and drops the rest unannounced.
std::string workflow_commands(std::string_view level, Strings annotations) {
  constexpr std::size_t most_shown = 10;
  if (const auto count = annotations.size(); count > most_shown) {
    annotations.resize(most_shown - 1);
    annotations.push_back(fmt::format("title=twinptx::{} more {}s are in the log and the report",
                                      count - annotations.size(), level));
  }
  std::string text;
  for (const auto& each : annotations) {
    text += fmt::format("::{} {}\n", level, each);
  }
  return text;
}

}  // namespace

std::string to_annotations(const Report& report) {
  Strings errors;
  Strings warnings;
  for (const auto& failure : report.failures) {
    errors.push_back(annotation(report, {failure.source}, "not checked",
                                "Not checked: " + failure_text(failure)));
  }
  if (const auto limits = limits_of(report); !limits.empty()) {
    warnings.push_back(
        annotation(report, {}, "not checked", "Not checked: " + join(limits, "\nNot checked: ")));
  }
  const auto names = short_names(report);
  for (const auto& group : finding_groups(report, Lines::together)) {
    const auto& finding = group.first();
    if (finding.severity == Severity::note) {
      continue;
    }
    auto& list = finding.severity == Severity::error ? errors : warnings;
    list.push_back(annotation(report, place_in_source(finding), name_of(finding.rule),
                              group_text(group, names)));
  }
  return workflow_commands("error", errors) + workflow_commands("warning", warnings);
}

// The runner first trims white space, of Unicode too.
std::string without_workflow_commands(std::string_view text) {
  Strings lines;
  for (const auto line : split(text, '\n')) {
    auto& safe = lines.emplace_back(replace_all(line, "##[", "## ["));
    const auto start = static_cast<std::size_t>(
        std::ranges::find_if(safe, [](unsigned char c) { return c > ' ' && c < 0x7F; }) -
        safe.begin());
    if (safe.compare(start, 2, "::") == 0) {
      safe.insert(start, "\\");
    }
  }
  return join(lines, "\n");
}

}  // namespace twinptx::report
