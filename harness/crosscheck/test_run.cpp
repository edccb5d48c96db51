#include "crosscheck/test_run.h"

#include <map>

#include "support/error.h"
#include "support/process.h"

namespace twinptx {
namespace {

bool has_case(const RunRecord& record, TestStatus status) {
  return std::ranges::count(record.cases, status, &CaseRecord::status) > 0;
}

// How a process ended, and the last lines that it printed.
std::string last_words(const Outcome& outcome) {
  constexpr std::size_t shown_lines = 8;
  auto lines = split_lines(trim(trim(outcome.err).empty() ? outcome.out : outcome.err));
  if (lines.size() > shown_lines) {
    lines.erase(lines.begin(), lines.end() - shown_lines);
  }
  return std::string(trim(describe_ending(outcome) + "\n" + join(lines, "\n")));
}

// Blames an early end on the case that was running. Any other failure has to show in a case too,
// or it is the run's trouble: a crash at exit, say, or a failed global set-up.
TestRun settle(std::string input, RunRecord record, bool ended_well, const std::string& ending) {
  const auto dying = std::ranges::find(record.cases, TestStatus::running, &CaseRecord::status);
  if (dying != record.cases.end()) {
    dying->status = TestStatus::failed;
    dying->failures.push_back({dying->location, "during this case the test binary " + ending});
    return {std::move(input), std::move(record)};
  }
  const bool explained =
      has_case(record, TestStatus::failed) || has_case(record, TestStatus::pending);
  const bool is_sound = (record.status == TestStatus::passed && ended_well) ||
                        (record.status == TestStatus::failed && explained);
  auto trouble = is_sound ? "" : "outside any case, the test binary " + ending;
  return {std::move(input), std::move(record), std::move(trouble)};
}

TestRun run_once(const TestBinary& binary, const fs::path& results, const LaunchOptions& options) {
  // Absolute, so that a bare name is not sought on PATH.
  Command command{.arguments = {fs::absolute(binary.path)},
                  .environment = options.environment,
                  .timeout = options.timeout};
  command.environment[results_variable] = results;
  append(command.arguments, options.arguments);
  const auto outcome = run_process(command);
  if (!holds_results(results) && outcome.status != 0) {
    throw process_error(command, outcome);
  }
  if (!holds_results(results)) {
    throw Error("{} ran no test case", binary.name)
        .hint("add a TWINPTX_CASE (see docs/cases.md); a program with none is not compared");
  }
  return settle(binary.name, read_run(results), outcome.status == 0, last_words(outcome));
}

using PendingCases = std::map<std::string, CaseRecord*>;  // by GoogleTest's name

PendingCases pending_cases(RunRecord& record) {
  PendingCases pending;
  for (auto& entry : record.cases) {
    if (entry.status == TestStatus::pending) {
      pending[entry.test] = &entry;
    }
  }
  return pending;
}

// Through a file, because one argument holds at most 128 KiB.
LaunchOptions selecting(const PendingCases& cases, const fs::path& file, LaunchOptions options) {
  std::string filter = "--gtest_filter=";
  for (const auto& [test, entry] : cases) {
    filter += test + ":";
  }
  write_file(file, filter);
  options.arguments.push_back(fmt::format("--gtest_flagfile={}", file));
  return options;
}

// Returns whether any case got further.
bool take_over(const PendingCases& pending, std::vector<CaseRecord>& later) {
  bool progressed = false;
  for (auto& entry : later) {
    if (const auto found = pending.find(entry.test); found != pending.end()) {
      progressed = progressed || entry.status != TestStatus::pending;
      *found->second = std::move(entry);
    }
  }
  return progressed;
}

}  // namespace

TestRun run_test_binary(const TestBinary& binary, const fs::path& scratch,
                        const LaunchOptions& options) {
  auto run = run_once(binary, scratch / "0", options);
  bool worth_retrying = has_case(run.record, TestStatus::failed);
  for (int attempt = 1; worth_retrying && has_case(run.record, TestStatus::pending); ++attempt) {
    const auto pending = pending_cases(run.record);
    auto rest = run_once(binary, scratch / std::to_string(attempt),
                         selecting(pending, scratch / "flags", options));
    worth_retrying = take_over(pending, rest.record.cases);
    if (run.trouble.empty()) {
      run.trouble = rest.trouble;
    }
  }
  return run;
}

TestRun load_test_run(const fs::path& results) {
  auto record = read_run(results);
  const std::string ending = record.status == TestStatus::running ? "stopped" : "failed";
  return settle(results, std::move(record), true, ending);
}

}  // namespace twinptx
