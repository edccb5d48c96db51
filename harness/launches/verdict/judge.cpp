#include "launches/verdict/judge.h"

#include <set>

#include "launches/verdict/launch_words.h"
#include "model/findings/assembler.h"
#include "model/findings/launches.h"
#include "results/scalars.h"

namespace twinptx::launches {
namespace {

bool has_like_trouble(const Run& run, const Finding& finding) {
  return std::ranges::any_of(run.findings,
                             [&](const Finding& other) { return is_like_trouble(other, finding); });
}

std::string stored_value_text(const ValueDifference& difference, std::size_t side) {
  const auto text = scalar_text(difference.type, difference.bytes[side]);
  return difference.stores[side] == nullptr ? text + ", as it has not written it" : text;
}

// The first that is more than a rounding error, if any is.
const ValueDifference& shown_difference(const Comparison& comparison) {
  const auto& values = comparison.differences.values;
  const auto far = std::ranges::find(values, false, &ValueDifference::is_close);
  return far != values.end() && comparison.verdict == LaunchVerdict::mismatch ? *far
                                                                              : values.front();
}

class Judge {
 public:
  Judge(Subject& subject, const SearchSpace& space, SearchResult& search,
        const LaunchSettings& settings, const CompareOnGpu& on_gpu, KernelOutcome& outcome)
      : subject_(subject),
        space_(space),
        search_(search),
        tolerance_(settings.tolerance),
        on_gpu_(on_gpu),
        outcome_(outcome),
        is_stated_(space.constraints.is_stated),
        only_counts_(settings.goal == Goal::count) {
    for (std::size_t side = 0; side < subject.sides.size() && !subject.sides[side].order().is_base;
         ++side) {
      heads_.push_back(side);
      if (const auto base = subject.base_of(side)) {
        pairs_.push_back({*base, side});
      }
      if (side > 0 && !only_counts_) {
        pairs_.push_back({0, side});
      }
    }
  }

  void run() && {
    for (const auto& trial : search_.launches) {
      outcome_.launches.push_back(judge(*trial));
    }
    for (const auto& trial : search_.others) {
      if (!has_regression_ && shows_regression(*trial)) {
        search_.launches.push_back(trial);
        outcome_.launches.push_back(judge(*trial));
      }
    }
    if (!search_.launches.empty()) {
      report_uncompared_pairs();
    }
  }

 private:
  [[nodiscard]] const std::string& variant(std::size_t side) const {
    return subject_.sides[side].order().variant;
  }
  [[nodiscard]] bool is_against_base(SidePair pair) const {
    return subject_.sides[pair.left].order().is_base;
  }

  Comparison compare(const Trial& trial, SidePair pair) {
    return compare_sides(subject_, trial, pair, tolerance_, 8 * search_.most_steps);
  }

  [[nodiscard]] bool is_comparable(const Trial& trial, SidePair pair) const {
    const auto is_fit = [&](const Run& run) {
      return run.is_sound() || search_.allowance.admits(run);
    };
    return is_fit(trial.run(pair.left)) && is_fit(trial.run(pair.right));
  }

  // With errors at the base that are not the kernel's own, the launch is none that it is meant for.
  [[nodiscard]] bool is_new_error(const Finding& finding, const Run& base) const {
    return finding.severity == Severity::error &&
           (base.is_sound() ||
            (search_.allowance.admits(base) && !has_like_trouble(base, finding)));
  }

  [[nodiscard]] bool is_held(const Finding& finding, std::size_t side) const {
    return std::ranges::any_of(search_.suspects, [&](const Suspect& suspect) {
      return suspect.side == side && is_same_trouble(suspect.finding, finding);
    });
  }

  bool shows_regression(const Trial& trial) {
    return std::ranges::any_of(pairs_, [&](SidePair pair) {
      if (!is_against_base(pair) || fails_by_guess(trial.run(pair.right), trial.launch) ||
          !search_.allowance.admits(trial.run(pair.left))) {
        return false;
      }
      const auto& run = trial.run(pair.right);
      const auto is_new = [&](const Finding& finding) {
        return is_new_error(finding, trial.run(pair.left));
      };
      return run.ending == Ending::out_of_steps || std::ranges::any_of(run.findings, is_new) ||
             (is_comparable(trial, pair) &&
              compare(trial, pair).verdict == LaunchVerdict::mismatch);
    });
  }

  // The search has run only the PTX. Results are compared as the SASS leaves them.
  void run_sass(Trial& trial, std::size_t index) {
    auto& side = subject_.sides[index];
    const auto code = side.modules().executed_code();
    auto& run = trial.runs[index];
    if (code != ExecutedCode::ptx && side.order().has_ptx && run &&
        run->ending == Ending::finished) {
      run = side.run(trial.launch, {.most_steps = 2 * run->steps + 1, .checks_sass = true});
      const auto& reason =
          side.order().missing_sass.empty() ? run->unchecked_sass : side.order().missing_sass;
      if (code == ExecutedCode::sass && !run->has_run_sass) {
        run->ending = Ending::unsupported;
        run->reason = reason;
      } else if (!reason.empty()) {
        add_unique(outcome_.not_checked,
                   findings::unchecked_sass_text(subject_.name, variant(index), reason));
      }
    }
    if (const int capability = side.modules().capability();
        run && run->has_run_sass && !is_measured(capability)) {
      add_unique(outcome_.not_checked, findings::unmeasured_gpu_text(capability));
    }
  }

  LaunchReport judge(Trial& trial) {
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      run_sass(trial, side);
    }
    auto report = describe_launch(space_, trial);
    words_ = launch_text(report);
    auto verdict = LaunchVerdict::none;
    for (const auto side : heads_) {
      report_run(trial, side);
      if (const auto& run = trial.run(side); !run.is_sound() && run.ending != Ending::unsupported) {
        verdict = LaunchVerdict::failed;
      }
    }
    for (const auto pair : pairs_) {
      if (is_comparable(trial, pair)) {
        verdict = std::max(verdict, judge_pair(trial, pair, report));
      }
    }
    report.verdict = verdict == LaunchVerdict::none ? LaunchVerdict::not_compared : verdict;
    return report;
  }

  LaunchVerdict judge_pair(const Trial& trial, SidePair pair, LaunchReport& report) {
    auto comparison = compare(trial, pair);
    if (auto measured = on_gpu_ ? on_gpu_(trial, pair, comparison) : std::nullopt) {
      comparison = std::move(*measured);
      report.backend = "gpu";
    }
    if (comparison.verdict != LaunchVerdict::not_compared) {
      compared_.emplace(pair.left, pair.right);
    }
    // A kernel that casts its pointer may keep data there.
    for (const auto& region : comparison.differences.regions_with_unequal_padding) {
      add_unique(outcome_.not_checked,
                 fmt::format("the padding in {} of {}, which the variants leave different", region,
                             subject_.name));
    }
    if (!comparison.differences.values.empty()) {
      report_mismatch(trial, pair, comparison);
    }
    return comparison.verdict;
  }

  void report_run(const Trial& trial, std::size_t side) {
    const auto& run = trial.run(side);
    const auto base = subject_.base_of(side);
    // A commit may have changed the host's tensor maps too.
    const bool is_held_to_base =
        base && trial.run(*base).ending == Ending::finished && !fails_by_guess(run, trial.launch);
    const Run* const before = is_held_to_base ? &trial.run(*base) : nullptr;
    auto findings = run.findings;
    if (run.ending == Ending::out_of_steps && before != nullptr) {
      findings.push_back({.rule = Rule::deadlock,
                          .severity = Severity::error,
                          .location = subject_.sides[side].code().location,
                          .cause = Cause::runaway_loop,
                          .values = findings::UnfinishedLaunch{run.steps}});
    } else if (run.ending == Ending::out_of_steps || run.ending == Ending::unsupported) {
      const auto reason =
          run.ending == Ending::unsupported ? run.reason : "it takes too many steps";
      add_unique(outcome_.not_checked,
                 fmt::format("{} under {}: {}", subject_.name, variant(side), reason));
    }
    for (auto& finding : findings) {
      const bool is_new = before != nullptr && is_new_error(finding, *before);
      finding.variant = variant(side);
      if (is_new || is_held(finding, side) || finding.rule == Rule::assembler_mismatch) {
        add_finding(std::move(finding), is_new ? variant(*base) : "");
      }
    }
  }

  void report_mismatch(const Trial& trial, SidePair pair, const Comparison& comparison) {
    const auto& shown = shown_difference(comparison);
    const bool is_change = is_against_base(pair);
    const bool is_mismatch = comparison.verdict == LaunchVerdict::mismatch;
    Finding finding{.rule = Rule::result_mismatch,
                    .severity = is_mismatch ? Severity::error : Severity::note,
                    .variant = variant(pair.right),
                    .location = subject_.sides[pair.right].code().location,
                    .variables = {shown.region},
                    .cause = comparison.cause};
    if (comparison.cause == (is_change ? Cause::contraction : Cause::rounding)) {
      finding.severity = Severity::warning;
    }
    if (const auto* store = shown.stores[1]; store != nullptr && store->location.line > 0) {
      finding.location = store->location;
    }
    if (const auto* store = shown.stores[0]; store != nullptr && store->location.line > 0 &&
                                             store->location.line != finding.location.line) {
      finding.related.push_back(
          {store->location, fmt::format("{} stores it here", variant(pair.left))});
    }
    finding.values =
        findings::UnequalValue{{variant(pair.left), variant(pair.right)},
                               element_text(trial.launch, shown),
                               {stored_value_text(shown, 0), stored_value_text(shown, 1)},
                               std::ssize(comparison.differences.values),
                               comparison.differences.written,
                               is_change};
    if (only_counts_) {
      finding.rule = Rule::result_changed;
      finding.severity = std::min(finding.severity, Severity::warning);
    }
    // One finding for each pair will do: the first of the worst kind.
    const auto [known, is_first] =
        mismatches_.try_emplace({pair.left, pair.right}, outcome_.findings.size());
    finding = completed(std::move(finding), is_change && is_mismatch, "");
    if (is_first) {
      outcome_.findings.push_back(std::move(finding));
    } else if (finding.severity > outcome_.findings[known->second].severity) {
      outcome_.findings[known->second] = std::move(finding);
    }
  }

  Finding completed(Finding finding, bool is_regression, const std::string& clean_base) {
    has_regression_ = has_regression_ || is_regression;
    finding.kernel = subject_.name;
    finding.is_regression = is_regression;
    // ptxas has to be right for every launch.
    finding.rests_on_guess =
        !is_stated_ && !is_regression && finding.rule != Rule::assembler_mismatch;
    if (finding.rests_on_guess) {
      finding.severity = std::min(finding.severity, Severity::warning);
    }
    // Only the library knows what its kernels' arguments must be.
    if (finding.rests_on_guess && subject_.lead().code().is_library) {
      finding.severity = Severity::note;
    }
    // It changes no result, and only `crosscheck` is asked for every race.
    if (finding.rests_on_guess && only_counts_ && finding.cause == Cause::same_value) {
      finding.severity = Severity::note;
    }
    finding.values = findings::InLaunch{std::move(finding.values), words_, is_stated_, clean_base};
    write_sentences(finding);
    return finding;
  }

  void add_finding(Finding finding, const std::string& clean_base) {
    finding = completed(std::move(finding), !clean_base.empty(), clean_base);
    const auto known = std::ranges::find_if(outcome_.findings, [&](const Finding& other) {
      return other.variant == finding.variant && is_same_trouble(other, finding);
    });
    if (known == outcome_.findings.end()) {
      outcome_.findings.push_back(std::move(finding));
    } else if (finding.severity > known->severity) {
      *known = std::move(finding);
    }
  }

  void report_uncompared_pairs() {
    Strings pairs;
    for (const auto pair : pairs_) {
      if (!compared_.contains({pair.left, pair.right})) {
        pairs.push_back(fmt::format("{} and {}", variant(pair.left), variant(pair.right)));
      }
    }
    if (pairs.empty() || has_error(outcome_.findings)) {
      return;
    }
    const auto has_work = [](const TrialPointer& trial) { return trial->run(0).has_written(); };
    const auto* reason = std::ranges::any_of(search_.launches, has_work)
                             ? "no launch has a result that is well defined under both"
                             : "no launch wrote anything";
    add_unique(outcome_.not_checked, fmt::format("the results of {} under {}: {}", subject_.name,
                                                 join(pairs, ", "), reason));
  }

  Subject& subject_;
  const SearchSpace& space_;
  SearchResult& search_;
  const Tolerance& tolerance_;
  const CompareOnGpu& on_gpu_;
  KernelOutcome& outcome_;
  bool is_stated_;
  bool only_counts_;                // then a change of results is news, and no error
  std::vector<std::size_t> heads_;  // the sides of the working tree
  std::vector<SidePair> pairs_;
  std::string words_;  // of the launch that is being judged
  std::map<std::pair<std::size_t, std::size_t>, std::size_t>
      mismatches_;  // in the outcome's findings
  std::set<std::pair<std::size_t, std::size_t>> compared_;
  bool has_regression_ = false;
};

}  // namespace

void judge_launches(Subject& subject, const SearchSpace& space, SearchResult& search,
                    const LaunchSettings& settings, const CompareOnGpu& on_gpu,
                    KernelOutcome& outcome) {
  Judge(subject, space, search, settings, on_gpu, outcome).run();
}

}  // namespace twinptx::launches
