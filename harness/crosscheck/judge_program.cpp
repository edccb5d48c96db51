#include "crosscheck/judge_program.h"

#include <cassert>

#include "crosscheck/approximations.h"
#include "crosscheck/host_source.h"
#include "crosscheck/mismatch.h"
#include "crosscheck/replay.h"
#include "model/findings/programs.h"
#include "model/symbol_name.h"

namespace twinptx {
namespace {

class ProgramJudge {
 public:
  ProgramJudge(const ProgramCheck& check, Report& report) : check_(check), report_(report) {}

  CaseResult run() && {
    for (const auto& build : check_.builds) {
      start(build);
    }
    if (is_complete_) {
      compare_pairs();
      for (std::size_t i = 0; i < runs_.size(); ++i) {
        report_ending(check_.builds[i], runs_[i]);
      }
    }
    for (std::size_t i = 0; is_complete_ && !has_mismatch_ && i < runs_.size(); ++i) {
      report_unfinished(check_.builds[i], runs_[i]);
    }
    if (is_complete_ && !has_mismatch_ && !has_failure_) {
      report_if_nothing_compared();
    }
    result_.name = check_.name;
    result_.backend = name_of(check_.options.emulated ? BackendKind::cpu : BackendKind::gpu);
    result_.verdict = verdict();
    return result_;
  }

 private:
  void start(const Program& build) {
    auto options = check_.options;
    options.orders.traced = true;
    auto& run =
        runs_.emplace_back(run_program(build, scratch_ / std::to_string(runs_.size()), options));
    add_replay_seeds(build, options, run.journal);
    add_approximations(result_, run.journal.approximations);
    report_journal(build, run.journal, report_);
    has_error_ = has_error_ || has_error(run.journal.findings);
    auto failure = unsupported_part(build, run, options);
    if (!failure && run.outcome.timed_out) {
      failure = {build.name, build.variant, "the program " + last_words(run, options),
                 "give it a smaller problem with --arg, or more time with --timeout"};
    }
    if (failure) {
      report_.failures.push_back(*failure);
      is_complete_ = false;
    }
  }

  // The launches that did run have been compared, and one that only some variants made is a
  // mismatch.
  void report_unfinished(const Program& build, const ProgramRun& run) {
    if (const auto failure = unfinished_part(build, run)) {
      report_.failures.push_back(*failure);
      is_complete_ = false;
    }
  }

  // Agreement within a tolerance is not transitive, so every pair counts.
  void compare_pairs() {
    for (std::size_t later = 1; later < runs_.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (!agree(earlier, later)) {
          break;
        }
      }
    }
  }

  bool agree(std::size_t left, std::size_t right) {
    TraceComparison comparison(runs_[left].folder, runs_[right].folder, check_.tolerance);
    const auto difference = comparison.next_difference();
    result_.outputs = std::max(result_.outputs, comparison.launches);
    result_.elements = std::max(result_.elements, comparison.changed_bytes);
    used_tolerance_ = used_tolerance_ || comparison.used_tolerance;
    for (const auto& what : comparison.not_checked) {
      add_unique(report_.not_checked, Limit(fmt::format("{}: {}", check_.name, what)));
    }
    if (difference) {
      report_difference(left, right, *difference);
      return false;
    }
    for (const auto& approximation : comparison.approximations) {
      report_approximation({left, right}, approximation);
    }
    return true;
  }

  void report_difference(std::size_t left, std::size_t right, const LaunchDifference& difference) {
    const bool both_faulted = std::ranges::all_of(
        difference.launches, [](const auto& launch) { return launch && !launch->fault.empty(); });
    if (both_faulted) {
      has_failure_ = true;
    } else {
      has_mismatch_ = true;
    }
    const bool is_emulated = check_.options.emulated;
    if (both_faulted && is_emulated) {
      return;  // the emulator has its own findings about faults
    }
    const bool saw_contraction = runs_[left].journal.contracted || runs_[right].journal.contracted;
    const Mismatch mismatch{.builds = {left, right},
                            .traces = {runs_[left].folder, runs_[right].folder},
                            .difference = difference,
                            .may_be_contraction = !is_emulated || saw_contraction};
    report_.findings.push_back(explain_mismatch(check_, mismatch));
  }

  void report_approximation(std::array<std::size_t, 2> builds,
                            const OneSidedApproximation& approximation) {
    const auto& own = check_.builds[builds.at(approximation.side)];
    const auto& other = check_.builds[builds.at(1 - approximation.side)];
    auto finding = needs_gpu_finding(own.variant, other.variant, approximation.opcodes);
    finding.kernel = canonical_name(approximation.symbol).name;
    finding.source = check_.name;
    finding.location = host_location(approximation.site, check_.options.orders.system_folders);
    report_.findings.push_back(std::move(finding));
    needs_gpu_ = true;
  }

  // Two variants may agree on a wrong answer, which the program's own check then finds.
  void report_ending(const Program& build, const ProgramRun& run) {
    if (run.outcome.status == 0 || run.journal.faulted) {
      return;
    }
    has_failure_ = true;
    Location location;
    if (const auto& stop = run.journal.stop) {
      location = host_location(stop->stack, check_.options.orders.system_folders);
    }
    const findings::FailedProgram failed{build.variant, last_words(run, check_.options)};
    report_.findings.push_back(make_finding({.rule = Rule::result_mismatch,
                                             .source = check_.name,
                                             .variant = build.variant,
                                             .location = location,
                                             .cause = Cause::program_failed,
                                             .values = failed}));
  }

  void report_if_nothing_compared() {
    is_complete_ = result_.elements > 0;
    if (result_.outputs == 0) {
      report_.failures.push_back(
          {check_.name, "", "the program launched no kernel, so nothing was compared",
           "it needs a TWINPTX_CASE, or a main that launches one; --arg passes arguments"});
    } else if (!is_complete_ && !has_error_) {
      report_.failures.push_back({check_.name, "",
                                  "no kernel changed device memory, so nothing was compared",
                                  "what a program prints is not compared: store the results"});
    }
  }

  CaseVerdict verdict() const {
    if (has_mismatch_) {
      return CaseVerdict::mismatch;
    }
    if (has_failure_) {
      return CaseVerdict::failed;
    }
    if (!is_complete_) {
      return CaseVerdict::not_compared;
    }
    if (needs_gpu_) {
      return CaseVerdict::needs_gpu;
    }
    if (used_tolerance_) {
      return CaseVerdict::within_tolerance;
    }
    return CaseVerdict::equal;
  }

  const ProgramCheck& check_;
  Report& report_;
  TempFolder scratch_;
  std::vector<ProgramRun> runs_;
  CaseResult result_;
  bool is_complete_ = true;
  bool has_mismatch_ = false;
  bool has_failure_ = false;
  bool has_error_ = false;  // among the emulator's findings
  bool needs_gpu_ = false;
  bool used_tolerance_ = false;
};

}  // namespace

void judge_program(const ProgramCheck& check, Report& report) {
  assert(check.builds.size() >= 2);
  report.cases.push_back(ProgramJudge(check, report).run());
}

}  // namespace twinptx
