#include "pipeline/programs/checked_run.h"

#include "crosscheck/approximations.h"
#include "crosscheck/endings.h"
#include "crosscheck/replay.h"

namespace twinptx::pipeline {
namespace {

// GoogleTest keeps the file that TEST_PREMATURE_EXIT_FILE names for as long as its tests run.
constexpr const char* unfinished_tests_file = "unfinished-tests";

// Why the run says less than was asked for, unless a finding explains that already.
std::optional<Failure> failure_of(const Program& program, const ProgramRun& run,
                                  const LaunchOptions& options) {
  if (auto failure = unsupported_part(program, run, options)) {
    return failure;
  }
  if (run.journal.faulted) {
    return std::nullopt;
  }
  if (run.outcome.signal != 0) {
    return Failure{program.name, program.variant, "the program " + last_words(run, options),
                   run.outcome.timed_out ? "give it more time with --timeout" : ""};
  }
  if (auto failure = unfinished_part(program, run)) {
    return failure;
  }
  if (options.emulated && !run.journal.loaded_emulator) {
    return Failure{
        program.name, program.variant,
        fmt::format("the program {} and never reached the emulator, so nothing was checked",
                    describe_ending(run.outcome)),
        "it must use the CUDA runtime, linked with `-cudart shared`"};
  }
  if (run.outcome.status == 0 && is_file(run.folder / unfinished_tests_file)) {
    return Failure{program.name, program.variant,
                   "the program exited with status 0 before its tests had finished"};
  }
  if (run.outcome.status == 0 && options.emulated && !run.journal.called_runtime) {
    return Failure{program.name, program.variant,
                   "the program made no CUDA call, so nothing was checked",
                   "does it need arguments, or does a filter match no test?"};
  }
  return std::nullopt;
}

}  // namespace

CheckedRun run_with_checks(const Program& program, const Backend& backend, LaunchOptions launch,
                           Report& report) {
  const TempFolder journal;
  launch.inherit_streams = true;
  launch.environment["TEST_PREMATURE_EXIT_FILE"] = journal / unfinished_tests_file;
  auto ran = run_program(program, journal.path(), launch);
  const auto failure = failure_of(program, ran, launch);
  add_replay_seeds(program, launch, ran.journal);

  report_journal(program, ran.journal, report);
  CaseResult result{program.name, std::string(name_of(backend.name)),
                    ran.journal.faulted ? CaseVerdict::faulted : CaseVerdict::finished};
  add_approximations(result, ran.journal.approximations);
  result.outputs = ran.journal.launches;
  if (failure) {
    report.failures.push_back(*failure);
    result.verdict = CaseVerdict::stopped;
  } else if (!launch.emulated) {
    report.not_checked.emplace_back("memory and races, which only the emulator checks");
  } else if (ran.journal.launches == 0 && ran.outcome.status == 0) {
    report.not_checked.emplace_back("any kernel, as the program launched none");
  }
  CheckedRun checked{ran.outcome};
  if (ran.outcome.status != 0 && !failure) {
    checked.failure = program_failure(program, ran, launch);
  }
  if (checked.failure && result.verdict == CaseVerdict::finished) {
    result.verdict = CaseVerdict::failed;
  }
  report.cases.push_back(result);
  return checked;
}

int report_own_status(const CheckedRun& run, Report& report) {
  if (!run.failure) {
    return 0;
  }
  if (has_error(report.findings) || !report.failures.empty()) {
    report.remarks.push_back(fmt::format("The program itself {}.", describe_ending(run.outcome)));
    return 0;
  }
  auto finding = *run.failure;
  finding.source = shown_path(finding.source);
  finding.location = {finding.source};
  report.findings.insert(report.findings.begin(), std::move(finding));
  return run.outcome.status;
}

}  // namespace twinptx::pipeline
