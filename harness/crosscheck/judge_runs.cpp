#include "crosscheck/judge_runs.h"

#include <cassert>
#include <map>
#include <set>
#include <span>

#include "crosscheck/judge_case.h"
#include "crosscheck/shared_code.h"
#include "support/error.h"

namespace twinptx {
namespace {

// The names that the binaries recorded, if those tell them apart; else what the user called them.
Strings run_names(const std::vector<TestRun>& runs) {
  Strings recorded;
  Strings given;
  for (const auto& run : runs) {
    recorded.push_back(run.record.variant);
    given.push_back(run.input);
  }
  const bool are_distinct = std::set(recorded.begin(), recorded.end()).size() == recorded.size();
  if (are_distinct && !is_in("", recorded)) {
    return recorded;
  }
  return given;
}

using SidesByCase = std::map<std::string, std::vector<CaseSide>>;

SidesByCase pair_cases(const std::vector<TestRun>& runs, const Strings& names) {
  std::vector<CaseSide> absent;
  for (const auto& name : names) {
    absent.push_back({name});
  }
  SidesByCase cases;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const auto& record : runs[i].record.cases) {
      auto& side = cases.try_emplace(record.name, absent).first->second[i];
      if (const auto* twin = std::exchange(side.record, &record)) {
        throw Error("two cases are named {}: at {}:{} and {}:{}", record.name, twin->location.file,
                    twin->location.line, record.location.file, record.location.line)
            .hint("rename one: cases are paired by name");
      }
    }
  }
  return cases;
}

// An ordinary GoogleTest test that records nothing is of interest only when it goes wrong.
bool is_irrelevant(const CaseSide& side) {
  return side.record == nullptr ||
         (!side.record->uses_recorder && side.record->status != TestStatus::failed);
}

// It may be one that would have recorded something.
bool did_not_run(const CaseSide& side) {
  return side.record != nullptr && (side.record->status == TestStatus::skipped ||
                                    side.record->status == TestStatus::disabled);
}

void report_unfinished(const TestRun& run, const std::string& name, Report& report) {
  const std::string variant = name == run.input ? "" : name;
  if (!run.trouble.empty()) {
    report.failures.push_back({run.input, variant, run.trouble});
  }
  const auto& cases = run.record.cases;
  const auto first = std::ranges::find(cases, TestStatus::pending, &CaseRecord::status);
  if (first == cases.end()) {
    return;
  }
  const auto count = std::ranges::count(cases, TestStatus::pending, &CaseRecord::status);
  const auto why = first->reason.empty() ? "the test binary ended first" : first->reason;
  Failure failure{run.input, variant,
                  fmt::format("{} could not run, starting with {}: {}", count_of(count, "case"),
                              first->name, why)};
  if (first->obstacle == Obstacle::no_gpu) {
    failure.hint = "with no GPU, start a test binary through `twinptx run`";
  }
  report.failures.push_back(std::move(failure));
}

// As when a macro has chosen a fallback on the host.
void report_if_no_kernel_ran(const TestRun& run, const std::string& name, Report& report) {
  const bool has_outputs = std::ranges::any_of(
      run.record.cases, [](const CaseRecord& record) { return !record.outputs.empty(); });
  if (has_outputs && run.kernels_by_code && run.kernels_by_code->empty()) {
    report.not_checked.emplace_back(
        fmt::format("any kernel under {}, as no case launched one", name));
  }
}

// Saved results do not say what code ran, and a job may have fallen back on the default compiler.
void remark_on_like_results(const std::vector<TestRun>& runs, Report& report) {
  const auto origin = [](const TestRun& run) {
    const auto& record = run.record;
    return fmt::format("{} {} as `{}` on the {}", name_of(record.compiler), record.version,
                       record.variant, name_of(record.backend));
  };
  for (const auto& later : std::span(runs).subspan(1)) {
    const bool is_saved = is_folder(runs[0].input) || is_folder(later.input);
    if (is_saved && !later.record.variant.empty() && origin(later) == origin(runs[0])) {
      report.remarks.push_back(
          fmt::format("{} and {} are both from {}.", runs[0].input, later.input, origin(later)));
    }
  }
}

std::string backends_of(const std::vector<TestRun>& runs) {
  Strings backends;
  for (const auto& run : runs) {
    add_unique(backends, name_of(run.record.backend));
  }
  return prose_list(backends);
}

}  // namespace

Report judge_runs(const std::vector<TestRun>& runs) {
  assert(runs.size() >= 2);
  Report report{.command = Subcommand::crosscheck};
  const auto names = run_names(runs);
  std::vector<BuildCode> code;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    report.variants.push_back({names[i], runs[i].record.compiler, runs[i].record.version});
    append_report(report, runs[i].emulator);
    report_unfinished(runs[i], names[i], report);
    report_if_no_kernel_ran(runs[i], names[i], report);
    code.push_back({names[i], runs[i].kernels_by_code.value_or(KernelsByCode{})});
  }
  remark_on_like_results(runs, report);
  report_shared_code(code, report);
  Strings idle_tests;
  for (const auto& [name, sides] : pair_cases(runs, names)) {
    if (!std::ranges::all_of(sides, is_irrelevant)) {
      report.cases.push_back(judge_case(sides, report));
      report.cases.back().backend = backends_of(runs);
    } else if (std::ranges::any_of(sides, did_not_run)) {
      idle_tests.push_back(name);
    }
  }
  if (!idle_tests.empty()) {
    report.not_checked.emplace_back(fmt::format(
        "{}, starting with {}", count_of(std::ssize(idle_tests), "skipped or disabled test"),
        idle_tests.front()));
  }
  const bool compared = std::ranges::any_of(report.cases, [](auto& c) { return c.elements > 0; });
  if (!compared && !has_error(report.findings) && report.failures.empty()) {
    report.failures.push_back(
        {.message = "no case was compared",
         .hint = "a case must run under every variant, and record values with c.output(...)"});
  }
  return report;
}

}  // namespace twinptx
