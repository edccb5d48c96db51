#include "crosscheck/judge_program.h"

#include "crosscheck/approximations.h"
#include "crosscheck/host_source.h"
#include "crosscheck/mismatch.h"
#include "crosscheck/replay.h"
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
    for (std::size_t later = 1; is_complete_ && later < runs_.size(); ++later) {
      // Agreement within a tolerance is not transitive, so every pair counts.
      for (std::size_t earlier = 0; earlier < later && agree(earlier, later); ++earlier) {
      }
    }
    for (std::size_t i = 0; is_complete_ && i < runs_.size(); ++i) {
      report_ending(check_.builds[i], runs_[i]);
    }
    for (std::size_t i = 0; is_complete_ && !has_mismatch_ && i < runs_.size(); ++i) {
      report_unfinished(check_.builds[i], runs_[i]);
    }
    if (is_complete_ && !has_mismatch_ && !has_failure_) {
      report_idleness();
    }
    result_.name = check_.name;
    result_.backend = check_.options.emulated ? "cpu" : "gpu";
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

  bool agree(std::size_t left, std::size_t right) {
    TraceComparison comparison(runs_[left].folder, runs_[right].folder, check_.tolerance);
    auto difference = comparison.next_difference();
    result_.outputs = std::max(result_.outputs, comparison.launches);
    result_.elements = std::max(result_.elements, comparison.changed_bytes);
    used_tolerance_ = used_tolerance_ || comparison.used_tolerance;
    for (const auto& what : comparison.not_checked) {
      add_unique(report_.not_checked, fmt::format("{}: {}", check_.name, what));
    }
    if (difference) {
      const bool both_failed = std::ranges::all_of(difference->launches, [](const auto& launch) {
        return launch && !launch->fault.empty();
      });
      (both_failed ? has_failure_ : has_mismatch_) = true;
      const bool fused = !check_.options.emulated || runs_[left].journal.contracted ||
                         runs_[right].journal.contracted;
      // The emulator has its own findings about faults.
      if (!both_failed || !check_.options.emulated) {
        report_.findings.push_back(explain_mismatch(
            check_,
            {{left, right}, {runs_[left].folder, runs_[right].folder}, *difference, fused}));
      }
      return false;
    }
    for (const auto& [side, symbol, site, opcodes] : comparison.approximations) {
      auto finding = needs_gpu_finding(check_.builds[side == 0 ? left : right].variant,
                                       check_.builds[side == 0 ? right : left].variant, opcodes);
      finding.kernel = canonical_name(symbol).name;
      finding.source = check_.name;
      finding.location = host_location(site, check_.options.orders.system_folders);
      report_.findings.push_back(std::move(finding));
      needs_gpu_ = true;
    }
    return true;
  }

  // Two variants may agree on a wrong answer, which the program's own check then finds.
  void report_ending(const Program& build, const ProgramRun& run) {
    if (run.outcome.status == 0 || run.journal.faulted) {
      return;
    }
    has_failure_ = true;
    const auto words = last_words(run, check_.options);
    const auto printed = split_lines(after(words, "\n"));
    report_.findings.push_back(
        {.rule = "result-mismatch",
         .severity = Severity::error,
         .source = check_.name,
         .variant = build.variant,
         .location = run.journal.stop ? host_location(run.journal.stop->stack,
                                                      check_.options.orders.system_folders)
                                      : Location{},
         .cause = "program-failed",
         .message = fmt::format("under {}, the program {}", build.variant, before(words, "\n")),
         .details = {printed.begin(), printed.end()}});
  }

  void report_idleness() {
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

  std::string verdict() const {
    if (has_mismatch_) {
      return "mismatch";
    }
    if (has_failure_) {
      return "failed";
    }
    if (!is_complete_) {
      return "not-compared";
    }
    if (needs_gpu_) {
      return "needs-gpu";
    }
    return used_tolerance_ ? "within-tolerance" : "equal";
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
  report.cases.push_back(ProgramJudge(check, report).run());
}

}  // namespace twinptx
