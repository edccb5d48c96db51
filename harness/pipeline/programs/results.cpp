#include "pipeline/programs/results.h"

#include <set>

#include "crosscheck/judge_runs.h"
#include "model/selector.h"

namespace twinptx::pipeline {
namespace {

// An executable may be given twice, to see whether its results are the same each time.
void note_repeated_executables(const Strings& inputs, Report& report) {
  std::set<fs::path> files;
  for (const auto& input : inputs) {
    if (!files.insert(real_path(input)).second) {
      add_unique(report.not_checked, fmt::format("a second build, as {} was given twice", input));
    }
  }
}

void require_one_for_each_variant(const Strings& inputs) {
  if (inputs.size() < 2) {
    throw Error("the cross-check needs an executable or a results folder for each of two variants");
  }
  std::set<fs::path> folders;
  for (const auto& input : inputs) {
    if (is_folder(input) && !folders.insert(real_path(input)).second) {
      throw Error("{} was given twice, and results always agree with themselves", input);
    }
  }
}

// Unless the command line asks for it, a filter is easily forgotten.
void report_filtered_tests(const std::vector<TestRun>& runs, const LaunchOptions& launch,
                           Report& report) {
  const bool is_asked_for = std::ranges::any_of(launch.arguments, [](const std::string& argument) {
    return argument.starts_with("--gtest_filter");
  });
  std::uint64_t most = 0;
  for (const auto& run : runs) {
    most = std::max(most, run.record.left_out);
  }
  const bool is_sharded = !environment_value("GTEST_TOTAL_SHARDS").empty();
  if (most > 0 && (is_sharded || !is_asked_for)) {
    report.not_checked.emplace_back(
        fmt::format("{}, left out by a filter or shard of GoogleTest, such as GTEST_FILTER",
                    count_of(static_cast<std::int64_t>(most), "test")));
  }
}

void report_unused_build_options(const Workspace& workspace, Report& report) {
  const auto& request = workspace.request;
  const bool has_own_with = !request.with.empty() && workspace.config.with.empty();
  if (!request.flags.empty() || !request.variant_flags.empty() || has_own_with) {
    report.not_checked.emplace_back(
        "the compilers and flags that were given, as the inputs are built already; --arg passes "
        "an argument to them");
  }
}

}  // namespace

// They run one after another, as they share one device.
Report compare_cases(const std::vector<Program>& binaries, const LaunchOptions& launch,
                     const Workspace& workspace) {
  const auto& request = workspace.request;
  const TempFolder scratch;
  std::set<std::string> dropped;
  std::vector<TestRun> runs;
  for (const auto& binary : binaries) {
    request.progress(runs.size(), binaries.size(), "running " + binary.name);
    if (is_folder(binary.path)) {
      runs.push_back(load_test_run(binary.path));
    } else {
      runs.push_back(run_test_binary(binary, scratch / std::to_string(runs.size()), launch));
    }
    std::erase_if(runs.back().record.cases, [&](const CaseRecord& entry) {
      const bool is_dropped = !kernel_matches(request.kernels, entry.name);
      if (is_dropped) {
        dropped.insert(entry.name);
      }
      return is_dropped;
    });
  }
  auto report = judge_runs(runs);
  report_filtered_tests(runs, launch, report);
  if (!dropped.empty() && !has_own_globs(workspace)) {
    report.not_checked.emplace_back(
        fmt::format("{}, starting with {}, which `kernel` of the config leaves out",
                    count_of(std::ssize(dropped), "case"), *dropped.begin()));
  }
  return report;
}

ProgramCheck program_check(std::string name, std::vector<Program> builds, const RunOptions& options,
                           const LaunchOptions& launch, const Workspace& workspace) {
  if (has_own_globs(workspace)) {
    throw Error("--kernel chooses cases, and a whole program has none")
        .hint(
            "leave it out, as every launch is compared; or run that kernel alone with --invent "
            "all");
  }
  ProgramCheck check{std::move(name), std::move(builds), launch, tolerance_of(options, workspace)};
  check.stays_an_error = [&options, &workspace](Report report) {
    finish_execution_report(options, workspace, report);
    return std::ranges::any_of(report.findings, [](const Finding& finding) {
      return finding.rule == Rule::result_mismatch && finding.severity == Severity::error;
    });
  };
  return check;
}

Report compare_ready_made(const RunOptions& options, const Workspace& workspace) {
  const auto& inputs = workspace.request.inputs;
  require_one_for_each_variant(inputs);
  if (!workspace.request.base.empty() || !options.case_file.empty()) {
    throw Error("--base and --write-case need sources, and these inputs are built already");
  }
  std::vector<Program> programs;
  Report report{.command = Subcommand::crosscheck};
  for (const auto& input : inputs) {
    programs.push_back({input, input, input});
    report.variants.push_back({input});
  }
  LaunchOptions launch;
  if (!std::ranges::all_of(inputs, is_folder)) {
    launch = launch_options(options, choose_backend(options.on), {}, workspace);
  }
  const auto has_cases = [](const std::string& input) {
    return is_folder(input) || is_test_binary(input);
  };
  if (std::ranges::any_of(inputs, has_cases)) {
    report = compare_cases(programs, launch, workspace);
  } else {
    judge_program(program_check(inputs[0], programs, options, launch, workspace), report);
  }
  note_repeated_executables(inputs, report);
  report_unused_build_options(workspace, report);
  return report;
}

}  // namespace twinptx::pipeline
