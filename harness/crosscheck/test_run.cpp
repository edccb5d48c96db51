#include "crosscheck/test_run.h"

#include <map>

#include "crosscheck/replay.h"
#include "support/error.h"

namespace twinptx {
namespace {

bool has_case(const RunRecord& record, TestStatus status) {
  return std::ranges::count(record.cases, status, &CaseRecord::status) > 0;
}

// Blames an early end on the case that was running. Any other failure has to show in a case too,
// or it is the run's trouble: a crash at exit, say, or a failed global set-up.
TestRun blame_ending(std::string input, RunRecord record, bool ended_well,
                     const std::string& ending) {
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
  TestRun run{std::move(input), std::move(record)};
  if (!is_sound) {
    run.trouble = "outside any case, the test binary " + ending;
  }
  return run;
}

Error no_results_error(const TestBinary& binary, const ProgramRun& run,
                       const std::optional<Failure>& unsupported) {
  if (unsupported) {
    return Error("{}: {}", binary.name, unsupported->message).hint(unsupported->hint);
  }
  if (run.outcome.status != 0) {
    return process_error({.arguments = {binary.path}}, run.outcome);
  }
  return Error("{} ran no test case", binary.name).hint("add a TWINPTX_CASE: see docs/cases.md");
}

TestRun run_once(const TestBinary& binary, const fs::path& folder, LaunchOptions options) {
  const auto results = folder / "results";
  options.environment[results_variable] = results;
  options.orders.is_compared = true;
  auto run = run_program(binary, folder, options);
  const auto failure = unsupported_part(binary, run, options);
  if (!holds_results(results)) {
    throw no_results_error(binary, run, failure);
  }
  auto record = read_run(results);
  const auto last = std::ranges::find(record.cases, TestStatus::running, &CaseRecord::status);
  if (failure && last != record.cases.end()) {
    last->status = TestStatus::pending;
    last->reason = "the emulator cannot run it";
    last->obstacle = Obstacle::emulator;
    record.status = TestStatus::failed;
  }
  const auto variant = record.variant.empty() ? binary.name : record.variant;
  auto result = blame_ending(binary.name, std::move(record), run.outcome.status == 0,
                             last_words(run, options));
  add_replay_seeds(binary, options, run.journal);
  auto unnamed = binary;  // its findings are about their own files
  unnamed.name.clear();
  unnamed.variant = variant;
  report_journal(unnamed, run.journal, result.emulator);
  if (options.emulated) {
    result.kernels_by_code = run.journal.kernels_by_code;
  }
  if (failure) {
    result.emulator.failures.push_back(*failure);
  }
  if (const auto unfinished = unfinished_part(binary, run); unfinished && result.trouble.empty()) {
    result.trouble = unfinished->message;
  }
  return result;
}

using PendingCases = std::map<std::string, CaseRecord*>;  // by GoogleTest's name

PendingCases pending_cases(RunRecord& record) {
  PendingCases pending;
  for (auto& entry : record.cases) {
    if (entry.status == TestStatus::pending && entry.obstacle != Obstacle::emulator) {
      pending[entry.test] = &entry;
    }
  }
  return pending;
}

// Through a file, because one argument holds at most 128 KiB.
LaunchOptions options_selecting(const PendingCases& cases, const fs::path& file,
                                LaunchOptions options) {
  std::string filter = "--gtest_filter=";
  for (const auto& [test, entry] : cases) {
    filter += test + ":";
  }
  write_file(file, filter);
  options.arguments.push_back(fmt::format("--gtest_flagfile={}", file));
  return options;
}

// Returns whether any case got further.
bool take_later_results(const PendingCases& pending, std::vector<CaseRecord>& later) {
  bool progressed = false;
  for (auto& entry : later) {
    if (const auto found = pending.find(entry.test); found != pending.end()) {
      progressed =
          progressed || entry.status != TestStatus::pending || entry.obstacle == Obstacle::emulator;
      *found->second = std::move(entry);
    }
  }
  return progressed;
}

}  // namespace

bool is_test_binary(const fs::path& executable) {
  return contains(MappedFile(executable).bytes(), results_variable);
}

TestRun run_test_binary(const TestBinary& binary, const fs::path& scratch,
                        const LaunchOptions& options) {
  auto run = run_once(binary, scratch / "0", options);
  bool worth_retrying = has_case(run.record, TestStatus::failed) || !run.emulator.failures.empty();
  for (int attempt = 1; worth_retrying && !pending_cases(run.record).empty(); ++attempt) {
    const auto pending = pending_cases(run.record);
    auto rest = run_once(binary, scratch / std::to_string(attempt),
                         options_selecting(pending, scratch / "flags", options));
    worth_retrying = take_later_results(pending, rest.record.cases);
    append_report(run.emulator, rest.emulator);
    if (run.kernels_by_code && rest.kernels_by_code) {
      run.kernels_by_code->merge(*rest.kernels_by_code);
    }
    if (run.trouble.empty()) {
      run.trouble = rest.trouble;
    }
  }
  return run;
}

TestRun load_test_run(const fs::path& results) {
  auto record = read_run(results);
  const std::string ending = record.status == TestStatus::running ? "stopped" : "failed";
  return blame_ending(results, std::move(record), true, ending);
}

}  // namespace twinptx
