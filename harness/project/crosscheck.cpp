#include "project/crosscheck.h"

#include "crosscheck/backend.h"
#include "crosscheck/judge_runs.h"
#include "project/policy.h"
#include "project/shown_path.h"
#include "project/test_binaries.h"

namespace twinptx::project {
namespace {

// A "binary" may also be a results folder. They run one after another, as they share one device.
Report run_and_judge(const std::vector<TestBinary>& binaries, const CrosscheckOptions& options,
                     const Request& request) {
  const TempFolder scratch;
  const LaunchOptions launch{options.arguments, std::chrono::seconds(request.timeout_seconds)};
  std::vector<TestRun> runs;
  for (const auto& binary : binaries) {
    if (request.progress) {
      request.progress(runs.size(), binaries.size(), "running " + binary.name);
    }
    runs.push_back(is_folder(binary.path)
                       ? load_test_run(binary.path)
                       : run_test_binary(binary, scratch / std::to_string(runs.size()), launch));
    select_cases(runs.back().record, request);
  }
  return judge_runs(runs);
}

Report crosscheck_ready_tests(const CrosscheckOptions& options, const Request& request) {
  std::vector<TestBinary> binaries;
  for (const auto& input : request.inputs) {
    binaries.push_back({input, input});
  }
  if (binaries.size() < 2) {
    throw Error("the cross-check needs a test binary or a results folder for each of two variants");
  }
  if (!std::ranges::all_of(request.inputs, is_folder)) {
    choose_backend(options.on);
  }
  return run_and_judge(binaries, options, request);
}

Report crosscheck_sources(const CrosscheckOptions& options, Session& session) {
  const auto plan = plan_tests(choose_backend(options.on).arch, session);
  if (plan.variants.size() < 2) {
    throw Error("the cross-check needs two variants or more")
        .hint("give --with twice, or not at all");
  }
  const TempFolder folder;
  auto report =
      run_and_judge(build_test_binaries(plan, folder.path(), session), options, session.request);
  report.variants = start_report(report.command, plan).variants;
  append(report.not_checked, plan.not_checked);
  return report;
}

}  // namespace

Report crosscheck(const CrosscheckOptions& options, Session& session) {
  auto report = are_ready_tests(session.request.inputs)
                    ? crosscheck_ready_tests(options, session.request)
                    : crosscheck_sources(options, session);
  for (auto& finding : report.findings) {
    finding.source = shown_path(finding.source);
    finding.location.file = shown_path(finding.location.file);
    for (auto& related : finding.related) {
      related.location.file = shown_path(related.location.file);
    }
  }
  apply_policy(session, report);
  return report;
}

}  // namespace twinptx::project
