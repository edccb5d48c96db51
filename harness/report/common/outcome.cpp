#include "report/common/outcome.h"

#include "report/common/gaps.h"
#include "report/common/launch_groups.h"

namespace twinptx::report {
namespace {

std::int64_t count_severity(const Report& report, Severity severity) {
  return std::ranges::count_if(report.findings, [&](const Finding& finding) {
    return finding.severity == severity && !finding.is_symptom;
  });
}

std::string subjects_text(const Report& report) {
  Strings parts;
  const auto add = [&](std::int64_t count, std::string_view noun) {
    if (count > 0) {
      parts.push_back(count_of(count, noun));
    }
  };
  add(std::ssize(report.kernels), "kernel");
  if (report.kernels.empty()) {
    add(std::ssize(report.diffs), "kernel pair");
  }
  add(std::ssize(report.cases), "case");
  if (report.costs.empty() || report.kernels.empty()) {
    add(std::ssize(launches_by_kernel(report)), "launched kernel");
  }
  add(std::ssize(report.timings), "timing");
  if (parts.empty()) {
    return "0 kernels";
  }
  return join(parts, ", ");
}

bool has_failed(const CaseResult& result) {
  return result.verdict == CaseVerdict::mismatch || result.verdict == CaseVerdict::failed ||
         result.verdict == CaseVerdict::faulted;
}

}  // namespace

Conclusion conclusion_of(const Report& report) {
  if (!report.failures.empty()) {
    return Conclusion::incomplete;
  }
  if (has_error(report.findings)) {
    return Conclusion::failed;
  }
  if (report.command == Subcommand::diff || report.command == Subcommand::profile) {
    return Conclusion::done;
  }
  return Conclusion::passed;
}

std::string severities_text(const Report& report) {
  return fmt::format("{}, {}, {}", count_of(count_severity(report, Severity::error), "error"),
                     count_of(count_severity(report, Severity::warning), "warning"),
                     count_of(count_severity(report, Severity::note), "note"));
}

std::string totals_text(const Report& report) {
  auto text = fmt::format("{}; {}", subjects_text(report), severities_text(report));
  const auto unchecked = std::ssize(report.failures) + std::ssize(limits_of(report));
  if (unchecked > 0) {
    text += fmt::format("; {} not checked", count_of(unchecked, "part"));
  }
  return text;
}

bool has_passed(const CaseResult& result) {
  return result.verdict == CaseVerdict::equal || result.verdict == CaseVerdict::within_tolerance ||
         result.verdict == CaseVerdict::finished;
}

bool is_undecided(const CaseResult& result) { return !has_passed(result) && !has_failed(result); }

std::string case_text(const CaseResult& result) {
  std::string text(name_of(result.verdict));
  if (!result.approximations.empty()) {
    text += ", approximating " + prose_list(result.approximations);
  }
  return text;
}

}  // namespace twinptx::report
