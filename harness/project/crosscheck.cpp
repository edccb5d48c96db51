#include "project/crosscheck.h"

#include <set>

#include "crosscheck/judge_program.h"
#include "crosscheck/judge_runs.h"
#include "project/pairing.h"
#include "project/test_binaries.h"

namespace twinptx::project {
namespace {

// A "binary" may also be a results folder. They run one after another, as they share one device.
Report run_and_judge(const std::vector<TestBinary>& binaries, const LaunchOptions& launch,
                     const Request& request) {
  const TempFolder scratch;
  std::vector<TestRun> runs;
  for (const auto& binary : binaries) {
    if (request.progress) {
      request.progress(runs.size(), binaries.size(), "running " + binary.name);
    }
    runs.push_back(is_folder(binary.path)
                       ? load_test_run(binary.path)
                       : run_test_binary(binary, scratch / std::to_string(runs.size()), launch));
    std::erase_if(runs.back().record.cases, [&](const CaseRecord& entry) {
      return !kernel_matches(request.kernels, entry.name);
    });
  }
  return judge_runs(runs);
}

ProgramCheck program_check(const RunOptions& options, const LaunchOptions& launch,
                           const Session& session) {
  if (!session.request.kernels.empty() && session.request.kernels != session.config.kernels) {
    throw Error("--kernel chooses cases, and a whole program has none")
        .hint("leave it out: every launch is compared");
  }
  const auto& tolerance = options.tolerance.empty() ? session.config.tolerance : options.tolerance;
  return {.options = launch, .tolerance = parse_tolerance(tolerance)};
}

Report crosscheck_ready_made(const RunOptions& options, const Session& session) {
  const auto& inputs = session.request.inputs;
  std::vector<Program> programs;
  for (const auto& input : inputs) {
    programs.push_back({input, input, input});
  }
  if (programs.size() < 2) {
    throw Error("the cross-check needs an executable or a results folder for each of two variants");
  }
  std::set<fs::path> folders;
  for (const auto& input : inputs) {
    if (is_folder(input) && !folders.insert(real_path(input)).second) {
      throw Error("{} was given twice, and results always agree with themselves", input);
    }
  }
  const auto launch = std::ranges::all_of(inputs, is_folder)
                          ? LaunchOptions{}
                          : launch_options(options, choose_backend(options.on), {}, session);
  if (std::ranges::any_of(inputs,
                          [](auto& path) { return is_folder(path) || is_test_binary(path); })) {
    return run_and_judge(programs, launch, session.request);
  }
  auto check = program_check(options, launch, session);
  check.name = inputs[0];
  check.builds = programs;
  Report report{.command = "crosscheck"};
  for (const auto& input : inputs) {
    report.variants.push_back({input});
  }
  judge_program(check, report);
  return report;
}

// `check` lacks its builds.
void crosscheck_program(const Plan& plan, std::vector<Program> builds, ProgramCheck check,
                        Session& session, Report& report) {
  check.name = unit_name(plan.inputs.units[0]);
  check.builds = std::move(builds);
  for (auto& build : check.builds) {
    build.name = check.name;
  }
  const TempFolder folder;
  std::vector<Program> unfused;
  check.without_contraction = [&](std::size_t build) {
    if (unfused.empty()) {
      auto strict = plan;
      for (auto& variant : strict.variants) {
        append(variant.own_flags,
               toolchain::parse_flags({"-fmad=false"}, toolchain::Family::nvcc, {}));
      }
      unfused = build_test_binaries(strict, folder.path(), session);
    }
    return unfused.at(build);
  };
  if (session.request.progress) {
    session.request.progress(0, 1, "running " + check.name);
  }
  judge_program(check, report);
}

Report crosscheck_sources(const RunOptions& options, Session& session) {
  const auto backend = choose_backend(options.on);
  const auto sources = plan_sources(backend.arch, session);
  if (sources.variants.size() < 2) {
    throw Error("the cross-check needs two variants or more")
        .hint("give --with twice, or not at all");
  }
  auto [tests, plans, not_checked] = divide_sources(sources);
  if (tests) {
    plans.insert(plans.begin(), *tests);
  }
  if (plans.empty()) {
    throw Error("no source has a test case or a main")
        .hint("add a TWINPTX_CASE: see docs/cases.md");
  }
  const auto launch = launch_options(options, backend, sources, session);
  auto report = start_report("crosscheck", sources);
  append(report.not_checked, not_checked);
  for (const auto& plan : plans) {
    const TempFolder folder;
    const auto builds = build_test_binaries(plan, folder.path(), session);
    // Only the linker knows for sure: cases may come from a header, or be plain GoogleTest tests.
    if (is_test_binary(builds[0].path)) {
      append_report(report, run_and_judge(builds, launch, session.request));
    } else {
      crosscheck_program(plan, builds, program_check(options, launch, session), session, report);
    }
  }
  return report;
}

}  // namespace

Report crosscheck(const RunOptions& options, Session& session) {
  auto report = are_ready_tests(session.request.inputs) ? crosscheck_ready_made(options, session)
                                                        : crosscheck_sources(options, session);
  Strings cases;
  std::ranges::transform(report.cases, std::back_inserter(cases), &CaseResult::name);
  if (const auto unmet = unmet_globs(session.request.kernels, cases);
      !unmet.empty() && session.request.kernels != session.config.kernels) {
    report.failures.push_back({.message = "no case matches " + prose_list(unmet),
                               .hint = "here --kernel takes a glob over the names of cases"});
  }
  finish_execution_report(options, session, report);
  return report;
}

}  // namespace twinptx::project
