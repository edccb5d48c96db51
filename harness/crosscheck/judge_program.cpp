#include "crosscheck/judge_program.h"

#include <cassert>
#include <deque>
#include <limits>

#include "crosscheck/approximations.h"
#include "crosscheck/endings.h"
#include "crosscheck/host_source.h"
#include "crosscheck/mismatch.h"
#include "crosscheck/replay.h"
#include "crosscheck/shared_code.h"
#include "model/findings/programs.h"
#include "model/symbol_name.h"

namespace twinptx {
namespace {

Strings miscompiled_kernels(const Journal& journal) {
  Strings kernels;
  for (const auto& finding : journal.findings) {
    if (finding.cause == Cause::ptxas_fault) {
      kernels.push_back(finding.kernel);
    }
  }
  return kernels;
}

class ProgramJudge {
 public:
  ProgramJudge(const ProgramCheck& check, Report& report)
      : check_(check), report_(report), types_(check.read_declarations) {}

  CaseResult run() && {
    std::vector<BuildCode> code;
    for (const auto& build : check_.builds) {
      start(build);
      code.push_back({build.variant, runs_.back().journal.kernels_by_code});
    }
    report_shared_code(code, report_);
    if (is_complete_) {
      compare_pairs();
      report_not_checked();
      report_endings();
    }
    for (std::size_t i = 0; is_complete_ && !has_open_mismatch_ && i < runs_.size(); ++i) {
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
    options.orders.is_compared = true;
    auto& run =
        runs_.emplace_back(run_program(build, scratch_ / std::to_string(runs_.size()), options));
    stores_.emplace_back(build.path);
    add_replay_seeds(build, options, run.journal);
    add_approximations(result_, run.journal.approximations);
    report_journal(build, run.journal, report_);
    for (const auto& kernel : run.journal.paused_kernels) {
      not_checked_.insert(fmt::format("what kernel {} showed the host before its end", kernel));
    }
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
    auto failure = unfinished_part(build, run);
    if (!failure && !has_failure_ && !has_mismatch_ && run.journal.launches > result_.outputs) {
      failure = {build.name, build.variant,
                 fmt::format("only {} of the program's {} launches were recorded", result_.outputs,
                             run.journal.launches),
                 "it must neither close files that it has not opened, nor launch through dlsym"};
    }
    if (failure) {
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

  ComparisonOptions comparison_options(std::array<std::size_t, 2> builds) {
    ComparisonOptions options{.tolerance = check_.tolerance,
                              .types = {&types_},
                              .system_folders = check_.options.orders.system_folders};
    for (const std::size_t side : {0, 1}) {
      options.programs.at(side) = check_.builds[builds.at(side)].path;
      options.is_cut_short.at(side) = was_killed_from_outside(runs_[builds.at(side)].outcome);
      if (!check_.options.emulated) {
        options.types.stores.at(side) = &stores_[builds.at(side)];
      }
    }
    return options;
  }

  // Reports it, and the accepted ones before it.
  std::optional<LaunchDifference> first_unaccepted(TraceComparison& comparison,
                                                   std::array<std::size_t, 2> builds) {
    const std::array traces{runs_[builds[0]].folder, runs_[builds[1]].folder};
    while (auto difference = comparison.next_difference()) {
      if (!report_difference(check_,
                             {builds, traces, *difference, &types_, comparison.has_threads()})) {
        return difference;
      }
      agreeing_launches_ = 0;
      if (difference->memory) {
        comparison.accept_difference();
      } else {
        not_checked_.insert("the launches after the variants have parted ways");
      }
    }
    return std::nullopt;
  }

  bool agree(std::size_t left, std::size_t right) {
    const std::array builds{left, right};
    TraceComparison comparison(runs_[left].folder, runs_[right].folder, comparison_options(builds));
    const auto difference = first_unaccepted(comparison, builds);
    result_.outputs = std::max(result_.outputs, comparison.launches);
    result_.elements = std::max(result_.elements, comparison.changed_bytes);
    agreeing_launches_ = std::min(agreeing_launches_, difference ? 0 : comparison.launches);
    used_tolerance_ = used_tolerance_ || comparison.used_tolerance;
    const bool may_run_again = !check_.options.emulated && check_.options.other_schedules > 0;
    if (!has_mismatch_ && !difference && comparison.presumed_padding && may_run_again &&
        !agree_with_other_fill(builds)) {
      return false;
    }
    not_checked_.merge(comparison.not_checked);
    if (difference) {
      return false;
    }
    for (const auto& approximation : comparison.approximations) {
      report_approximation(builds, approximation);
    }
    return true;
  }

  // A GPU does not show stores, so a byte that looks unwritten may have been given the very value
  // that new memory holds. If so, it keeps that value when new memory holds another.
  bool agree_with_other_fill(std::array<std::size_t, 2> builds) {
    auto check = check_;
    check.options.orders.uses_other_fill = true;
    const Replay left(check.builds[builds[0]], check.options, {});
    const Replay right(check.builds[builds[1]], check.options, {});
    const std::array traces{left.folder(), right.folder()};
    TraceComparison comparison(traces[0], traces[1], comparison_options(builds));
    const auto difference = comparison.next_difference();
    if (difference) {
      agreeing_launches_ = 0;
      report_difference(check, {builds, traces, *difference, &types_, comparison.has_threads()});
    }
    return !difference;
  }

  // Returns whether the config accepts it.
  bool report_difference(const ProgramCheck& check, Mismatch mismatch) {
    const bool both_faulted = mismatch.difference.both_faulted;
    if (both_faulted) {
      has_failure_ = true;
    } else {
      has_mismatch_ = true;
    }
    const bool is_emulated = check.options.emulated;
    if (both_faulted && is_emulated) {
      return false;  // the emulator has its own findings about faults
    }
    const auto [left, right] = mismatch.builds;
    const bool saw_contraction = runs_[left].journal.contracted || runs_[right].journal.contracted;
    mismatch.may_be_contraction = !is_emulated || saw_contraction;
    for (const std::size_t side : {0, 1}) {
      mismatch.miscompiled.at(side) = miscompiled_kernels(runs_[mismatch.builds.at(side)].journal);
    }
    Report alone{.command = report_.command};
    alone.variants = report_.variants;
    alone.findings = {report_.findings.emplace_back(explain_mismatch(check, mismatch))};
    const bool is_accepted = !both_faulted && check.stays_an_error && !check.stays_an_error(alone);
    has_open_mismatch_ = has_open_mismatch_ || (!both_faulted && !is_accepted);
    return is_accepted;
  }

  void report_approximation(std::array<std::size_t, 2> builds,
                            const OneSidedApproximation& approximation) {
    const auto& journal = runs_[builds.at(approximation.side)].journal;
    const auto opcodes = unknown_among(approximation.opcodes,
                                       has_exact_approximations(check_.options.orders, journal));
    if (opcodes.empty()) {
      return;
    }
    const auto& own = check_.builds[builds.at(approximation.side)];
    const auto& other = check_.builds[builds.at(1 - approximation.side)];
    auto finding = needs_gpu_finding(own.variant, other.variant, opcodes);
    finding.kernel = canonical_name(approximation.symbol).name;
    finding.source = check_.name;
    finding.location = host_location(approximation.site, check_.options.orders.system_folders);
    report_.findings.push_back(std::move(finding));
    needs_gpu_ = true;
  }

  // Two variants may agree on a wrong answer, which the program's own check then finds.
  void report_endings() {
    const auto fails_like_first = [&](const ProgramRun& run) {
      return !run.journal.faulted && fail_alike(run, runs_[0], check_.options);
    };
    const bool are_alike = std::ranges::all_of(runs_, fails_like_first);
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (runs_[i].outcome.status == 0 || runs_[i].journal.faulted) {
        continue;
      }
      has_failure_ = true;
      auto finding = program_failure(check_.builds[i], runs_[i], check_.options);
      auto* const failed = finding.values.get_if<findings::FailedProgram>();
      assert(failed != nullptr);
      failed->agreeing_launches = agreeing_launches_;
      failed->alike_builds = are_alike ? runs_.size() : 0;
      finding.source = check_.name;
      write_sentences(finding);
      report_.findings.push_back(std::move(finding));
    }
  }

  // A program may have thousands of allocations of which the same is to be said.
  void report_not_checked() {
    constexpr std::size_t most_listed = 20;
    Strings parts(not_checked_.begin(), not_checked_.end());
    if (parts.size() > most_listed) {
      parts[most_listed - 1] =
          fmt::format("{} more parts of its memory", parts.size() - most_listed + 1);
      parts.resize(most_listed);
    }
    for (const auto& part : parts) {
      add_unique(report_.not_checked, Limit(fmt::format("{}: {}", check_.name, part)));
    }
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
  ProgramTypes types_;
  std::deque<ProgramStores> stores_;  // by build
  CaseResult result_;
  std::set<std::string> not_checked_;
  std::int64_t agreeing_launches_ = std::numeric_limits<std::int64_t>::max();  // in every pair
  bool is_complete_ = true;
  bool has_mismatch_ = false;
  bool has_open_mismatch_ = false;  // one that the config does not accept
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
