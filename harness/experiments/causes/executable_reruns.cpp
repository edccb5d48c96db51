// Whole programs and test binaries.
#include <deque>

#include "crosscheck/approximations.h"
#include "crosscheck/judge_program.h"
#include "crosscheck/judge_runs.h"
#include "experiments/causes/builds.h"
#include "experiments/causes/rerun.h"
#include "experiments/contraction.h"
#include "model/findings/programs.h"
#include "pipeline/programs/link.h"

namespace twinptx::experiments {
namespace {

// Builds the plan's sources once for each variant that is asked for.
class Rebuilds {
 public:
  Rebuilds(const Plan& plan, const Workspace& workspace) : plan_(plan), workspace_(workspace) {}

  [[nodiscard]] Plan plan_for(std::vector<Variant> variants) const {
    auto plan = plan_;
    plan.variants = std::move(variants);
    return plan;
  }

  std::vector<Program> of(const std::vector<Variant>& variants) {
    auto missing = plan_for(variants);
    std::erase_if(missing.variants,
                  [&](const Variant& each) { return built_.contains(each.name); });
    for (auto& program :
         pipeline::build_programs(missing, folders_.emplace_back().path(), workspace_)) {
      built_[program.variant] = program;
    }
    std::vector<Program> programs;
    programs.reserve(variants.size());
    for (const auto& variant : variants) {
      programs.push_back(built_.at(variant.name));
    }
    return programs;
  }

 private:
  const Plan& plan_;
  const Workspace& workspace_;
  std::deque<TempFolder> folders_;
  std::map<std::string, Program> built_;
};

LaunchOptions for_experiments(LaunchOptions launch) {
  launch.emulated = true;
  launch.inherit_streams = false;
  launch.orders.code = ExecutedCode::ptx;
  launch.orders.check_races = false;
  launch.environment[results_variable] = "";
  return launch;
}

Strings kernels_launched_in(const KernelsByCode& kernels_by_code) {
  Strings kernels;
  for (const auto& [digest, names] : kernels_by_code) {
    append(kernels, names);
  }
  return kernels;
}

std::vector<Sighting> sightings_by_kernel(const std::vector<Finding>& findings) {
  std::vector<Sighting> sightings;
  sightings.reserve(findings.size());
  for (const auto& finding : findings) {
    sightings.push_back({finding, {finding.kernel}});
  }
  return sightings;
}

std::vector<Sighting> mismatches_in(Report report) {
  std::erase_if(report.findings,
                [](const Finding& finding) { return finding.rule != Rule::result_mismatch; });
  // That there was nothing to compare is no failure of either build.
  for (const auto& failure : report.failures) {
    if (report.findings.empty() && !failure.variant.empty()) {
      throw Error("{}", failure.message);
    }
  }
  return sightings_by_kernel(report.findings);
}

class ProgramRerun final : public Rerun {
 public:
  ProgramRerun(const Plan& plan, const Strings& subjects, const LaunchOptions& launch,
               const Tolerance& tolerance, const Workspace& workspace)
      : builds_(plan, workspace),
        subjects_(subjects),
        launch_(for_experiments(launch)),
        tolerance_(tolerance),
        workspace_(workspace) {}

  std::vector<Sighting> run(const Variant& variant) override {
    const auto program = builds_.of({variant}).at(0);
    const TempFolder folder;
    const auto ran = run_program(program, folder.path(), launch_);
    if (const auto failure = unsupported_part(program, ran, launch_)) {
      throw Error("{}", failure->message);
    }
    const auto missed = only_in(subjects_, kernels_launched_in(ran.journal.kernels_by_code));
    const bool has_fallen_short = ran.outcome.timed_out || !missed.empty() ||
                                  (ran.journal.launches == 0 && ran.outcome.status != 0);
    if (has_fallen_short && !has_error(ran.journal.findings)) {
      throw Error("started again with no input, the program {}{}", describe_ending(ran.outcome),
                  missed.empty() ? "" : " and did not launch " + missed[0]);
    }
    return sightings_by_kernel(ran.journal.findings);
  }

  std::vector<Sighting> compare(const Variant& left, const Variant& right) override {
    const auto plan = builds_.plan_for({left, right});
    const TempFolder unfused;
    const ProgramCheck check{
        .builds = builds_.of(plan.variants),
        .options = launch_,
        .tolerance = tolerance_,
        .without_contraction = without_contraction(plan, unfused.path(), workspace_),
        .read_declarations = [&] { return pipeline::declared_types(plan, workspace_); },
        .stays_an_error = [](const Report& /*unused*/) { return false; }};
    Report report{.command = Subcommand::crosscheck};
    judge_program(check, report);
    auto mismatches = mismatches_in(std::move(report));
    for (auto& mismatch : mismatches) {
      // The left build is the first whose other schedules are tried.
      const auto* const memory = mismatch.finding.values.get_if<findings::UnequalMemory>();
      mismatch.is_steady_on_left = mismatch.finding.cause == Cause::schedule && memory != nullptr &&
                                   memory->evidence.variant == right.name;
    }
    return mismatches;
  }

 private:
  Rebuilds builds_;
  const Strings& subjects_;
  LaunchOptions launch_;
  const Tolerance& tolerance_;
  const Workspace& workspace_;
};

class CaseRerun final : public Rerun {
 public:
  CaseRerun(const Plan& plan, const Strings& subjects, const LaunchOptions& launch,
            const Workspace& workspace)
      : builds_(plan, workspace), subjects_(subjects), launch_(for_experiments(launch)) {}

  // The emulator does not know which case is running, so each subject also runs alone.
  std::vector<Sighting> run(const Variant& variant) override {
    const auto all = run_cases(variant, launch_);
    if (!all.emulator.failures.empty() && !has_error(all.emulator.findings)) {
      throw Error("{}", all.emulator.failures[0].message);
    }
    auto sightings = sightings_by_kernel(all.emulator.findings);
    for (const auto& record : all.record.cases) {
      if (!is_in(record.name, subjects_)) {
        continue;
      }
      const auto alone = all.record.cases.size() == 1 ? all : run_alone(variant, record);
      kernels_[record.name] = kernels_launched_in(alone.kernels_by_code.value_or(KernelsByCode{}));
      for (auto& sighting : sightings) {
        if (has_like_finding(alone, sighting.finding)) {
          sighting.subjects.push_back(record.name);
        }
      }
    }
    return sightings;
  }

  std::vector<Sighting> compare(const Variant& left, const Variant& right) override {
    builds_.of({left, right});
    const std::vector runs{run_cases(left, launch_), run_cases(right, launch_)};
    auto mismatches = differences(runs);
    if (mismatches.empty()) {
      return {};
    }
    const std::array unsteady{unsteady_cases(left, runs[0]), unsteady_cases(right, runs[1])};
    const auto unfused = differing_without_contraction(left, right);
    for (auto& [finding, subjects, launch, is_steady_on_left] : mismatches) {
      if (is_in(finding.kernel, unsteady[0]) || is_in(finding.kernel, unsteady[1])) {
        is_steady_on_left = !is_in(finding.kernel, unsteady[0]);
        finding.cause = Cause::schedule;
      } else if (!is_in(finding.kernel, unfused)) {
        finding.cause = Cause::contraction;
      } else if (approximate_differently(runs, finding.kernel)) {
        finding.cause = Cause::approximation;
      }
      append(subjects, kernels_of(finding.kernel));
    }
    return mismatches;
  }

  [[nodiscard]] Strings kernels_of(const std::string& subject) const override {
    const auto known = kernels_.find(subject);
    return known == kernels_.end() ? Strings{subject} : known->second;
  }

 private:
  TestRun run_cases(const Variant& variant, const LaunchOptions& launch) {
    return run_test_binary(builds_.of({variant}).at(0), folders_.emplace_back().path(), launch);
  }

  TestRun run_alone(const Variant& variant, const CaseRecord& record) {
    auto launch = launch_;
    launch.arguments.push_back("--gtest_filter=" + record.test);
    return run_cases(variant, launch);
  }

  static bool has_like_finding(const TestRun& run, const Finding& finding) {
    return std::ranges::any_of(run.emulator.findings, [&](const Finding& other) {
      return other.rule == finding.rule && other.kernel == finding.kernel &&
             other.location == finding.location;
    });
  }

  static const CaseRecord* find_case(const TestRun& run, const std::string& name) {
    const auto found = std::ranges::find(run.record.cases, name, &CaseRecord::name);
    return found == run.record.cases.end() ? nullptr : &*found;
  }

  // A case that fails under both has a finding under each, and is no difference.
  static std::vector<Sighting> differences(const std::vector<TestRun>& runs) {
    auto mismatches = mismatches_in(judge_runs(runs));
    std::erase_if(mismatches, [&](const Sighting& sighting) {
      const auto has_failed = [&](const TestRun& run) {
        const auto* const record = find_case(run, sighting.finding.kernel);
        return record != nullptr && record->status == TestStatus::failed;
      };
      return sighting.finding.cause == Cause::case_failed && std::ranges::all_of(runs, has_failed);
    });
    return mismatches;
  }

  static Strings differing_cases(const std::vector<TestRun>& runs) {
    Strings names;
    for (const auto& sighting : differences(runs)) {
      add_unique(names, sighting.finding.kernel);
    }
    return names;
  }

  static bool approximate_differently(const std::vector<TestRun>& runs, const std::string& name) {
    const auto* const left = find_case(runs[0], name);
    const auto* const right = find_case(runs[1], name);
    return left != nullptr && right != nullptr &&
           !(only_in(left->approximations, right->approximations).empty() &&
             only_in(right->approximations, left->approximations).empty());
  }

  // Those in which the variant differs from its usual run under another seed.
  Strings unsteady_cases(const Variant& variant, const TestRun& usual) {
    Strings names;
    auto launch = launch_;
    for (int attempt = 0; attempt < launch_.other_schedules; ++attempt) {
      ++launch.orders.seed;
      append(names, differing_cases({usual, run_cases(variant, launch)}));
    }
    return names;
  }

  Strings differing_without_contraction(const Variant& left, const Variant& right) {
    const std::vector unfused{with_nvcc_flag(left, "-fmad=false"),
                              with_nvcc_flag(right, "-fmad=false")};
    builds_.of(unfused);
    return differing_cases({run_cases(unfused[0], launch_), run_cases(unfused[1], launch_)});
  }

  Rebuilds builds_;
  const Strings& subjects_;
  LaunchOptions launch_;
  std::deque<TempFolder> folders_;  // a TestRun reads its outputs from there
  std::map<std::string, Strings> kernels_;
};

}  // namespace

std::unique_ptr<Rerun> rerun_of_program(const Plan& plan, const Strings& subjects,
                                        const LaunchOptions& launch, const Tolerance& tolerance,
                                        const Workspace& workspace) {
  return std::make_unique<ProgramRerun>(plan, subjects, launch, tolerance, workspace);
}

std::unique_ptr<Rerun> rerun_of_cases(const Plan& plan, const Strings& subjects,
                                      const LaunchOptions& launch, const Workspace& workspace) {
  return std::make_unique<CaseRerun>(plan, subjects, launch, workspace);
}

}  // namespace twinptx::experiments
