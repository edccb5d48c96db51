#include "pipeline/costs/appraisal.h"

#include "analysis/facts.h"
#include "cost/causes.h"
#include "cost/groups.h"
#include "cost/prices.h"
#include "cost/reach.h"
#include "model/findings/costs.h"
#include "pipeline/costs/run_reporter.h"

namespace twinptx::pipeline {
namespace {

using cost::Profile;

// Estimates that are nearer than this leave nothing to explain.
constexpr double least_explained_ratio = 1.05;

struct CountedKernel {
  KernelRun run;
  std::vector<Profile> profiles;       // of the variants that were counted
  std::vector<Profile> kept_profiles;  // on the launches of their goldens, if those are others
};

template <class Item>
Item* of_variant(const std::string& variant, std::vector<Item>& items) {
  const auto found = std::ranges::find(items, variant, &Item::variant);
  return found == items.end() ? nullptr : &*found;
}

class Appraiser {
 public:
  explicit Appraiser(const AppraisalContext& context)
      : context_(context), request_(context.request), reporter_(context, result_) {}

  Appraisal run(TargetRuns runs) && {
    result_.not_checked = std::move(runs.not_checked);
    result_.failures = std::move(runs.failures);
    std::deque<CountedKernel> kernels;
    std::vector<NamedProfile> to_explain;
    for (auto& run : runs.kernels) {
      auto& kernel = kernels.emplace_back(CountedKernel{std::move(run)});
      kernel.profiles = profiles_of(kernel.run.outcome.work);
      kernel.kept_profiles = profiles_of(kernel.run.outcome.kept_work);
      if (!needs_lines(kernel)) {
        continue;
      }
      for (auto* profiles : {&kernel.profiles, &kernel.kept_profiles}) {
        for (auto& profile : *profiles) {
          to_explain.push_back({kernel.run.outcome.name, &profile});
        }
      }
    }
    add_lines(to_explain);
    for (auto& kernel : kernels) {
      reporter_.report_run(kernel.run.outcome);
      judge(kernel);
      add_costs(kernel);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Place place(const CountedKernel& kernel, const std::string& variant) const {
    return {kernel.run.outcome.name, reporter_.source(), reporter_.arch(), variant};
  }

  [[nodiscard]] std::vector<Profile> profiles_of(const std::vector<CountedWork>& all) const {
    std::vector<Profile> profiles;
    for (const auto& work : all) {
      if (work.counts.empty() || !work.obstacle.empty()) {
        continue;
      }
      std::vector<std::int64_t> warps;
      std::vector<LaunchCounts> together;
      for (const auto& launch : work.counts) {
        warps.push_back(analysis::resident_warps(launch, reporter_.arch()));
        add_launch({.instructions = launch.instructions}, together);
      }
      const cost::Machine machine{&cost::card_for(reporter_.arch()),
                                  cost::mean_resident_warps(work.counts, warps)};
      profiles.push_back(cost::make_profile(work.variant, machine, together[0].instructions));
      profiles.back().is_base = reporter_.is_base(work.variant);
    }
    return profiles;
  }

  [[nodiscard]] std::vector<Finding*> surveyed(const Place& at) const {
    const auto found = context_.findings.find(at);
    return found == context_.findings.end() ? std::vector<Finding*>{} : found->second;
  }

  // Its work on the launches of its golden, and the profile of that. Both may be null.
  static std::pair<const CountedWork*, const Profile*> like_golden(CountedKernel& kernel,
                                                                   const std::string& variant,
                                                                   const golden::KeptWork& kept) {
    auto& outcome = kernel.run.outcome;
    if (const auto* work = of_variant(variant, outcome.work);
        work != nullptr && is_same_work(work->launches, kept.launches)) {
      return {work, of_variant(variant, kernel.profiles)};
    }
    const auto* work = of_variant(variant, outcome.kept_work);
    if (work == nullptr || work->launches != kept.launches) {
      return {};
    }
    return {work, of_variant(variant, kernel.kept_profiles)};
  }

  [[nodiscard]] cost::Reference reference_to(const golden::KeptWork& kept) const {
    return {Cause::golden, kept.counts, {&cost::card_for(reporter_.arch()), kept.resident_warps}};
  }

  bool needs_lines(CountedKernel& kernel) const {
    const auto is_felt = [](double ratio) {
      return std::max(ratio, 1 / ratio) >= least_explained_ratio;
    };
    const auto has_news = [&](const Profile& profile) {
      const auto at = place(kernel, profile.variant);
      const auto* const kept = request_.kept_work(at);
      const auto* const same =
          kept != nullptr ? like_golden(kernel, at.variant, *kept).second : nullptr;
      return is_felt(profile.estimate.cycles / kernel.profiles[0].estimate.cycles) ||
             (same != nullptr && is_felt(cost::ratio_to(reference_to(*kept), *same))) ||
             std::ranges::any_of(surveyed(at),
                                 [](const Finding* each) { return !each->group.empty(); });
    };
    return request_.has_all_lines || std::ranges::any_of(kernel.profiles, has_news) ||
           !cost::find_causes(kernel.profiles, false).empty();
  }

  void add_lines(const std::vector<NamedProfile>& profiles) {
    if (context_.target != nullptr) {
      add_source_lines(profiles, *context_.target, context_.workspace);
    }
    for (const auto& [kernel, profile] : profiles) {
      explained_.insert(profile);
      for (auto& instruction : profile->instructions) {
        reporter_.shorten(instruction.location);
      }
    }
  }

  void judge(CountedKernel& kernel) {
    const auto& outcome = kernel.run.outcome;
    std::deque<Finding> causes;
    const bool has_invented_data =
        kernel.run.workload == Workload::invented || kernel.run.workload == Workload::stated;
    for (auto& finding : cost::find_causes(kernel.profiles, has_invented_data)) {
      causes.push_back(reporter_.placed(std::move(finding), outcome));
    }
    for (const auto& profile : kernel.profiles) {
      const auto at = place(kernel, profile.variant);
      auto findings = request_.has_only_facts(at) ? std::vector<Finding*>{} : surveyed(at);
      for (auto& cause : causes) {
        if (cause.variant == profile.variant) {
          findings.push_back(&cause);
        }
      }
      cost::assign_groups(findings);
      cost::price_findings(findings, profile, kernel.profiles);
      if (!profile.is_base) {
        hold_against_others(kernel, profile, findings);
        hold_against_golden(kernel, profile.variant, findings);
      }
    }
    for (auto& cause : causes) {
      if (!request_.has_only_facts(policy::place_of(cause))) {
        result_.findings.push_back(std::move(cause));
      }
    }
  }

  [[nodiscard]] bool skips_work(const Place& at) const {
    return std::ranges::any_of(surveyed(at),
                               [](const Finding* each) { return each->rule == Rule::lost_atomic; });
  }

  // Against its base, and the fastest of the other variants.
  void hold_against_others(CountedKernel& kernel, const Profile& profile,
                           const std::vector<Finding*>& findings) {
    const Profile* fastest = &profile;
    const Profile* base = nullptr;
    for (const auto& other : kernel.profiles) {
      if (other.is_base && other.variant.starts_with(profile.variant + "@")) {
        base = &other;
      } else if (!other.is_base && other.estimate.cycles < fastest->estimate.cycles &&
                 !skips_work(place(kernel, other.variant)) &&
                 !request_.has_only_facts(place(kernel, profile.variant))) {
        fastest = &other;
      }
    }
    for (const auto* other : {base, fastest}) {
      if (other != nullptr && other != &profile &&
          profile.estimate.cycles >= request_.slowdown_limit * other->estimate.cycles) {
        result_.findings.push_back(
            reporter_.placed(cost::slowdown_finding(profile, cost::reference_to(*other), findings),
                             kernel.run.outcome));
      }
    }
    if (base != nullptr) {
      hold_results_of_cases(kernel, profile.variant, base->variant);
    }
  }

  // Those of other launches have been compared value by value.
  void hold_results_of_cases(CountedKernel& kernel, const std::string& variant,
                             const std::string& base) {
    auto& outcome = kernel.run.outcome;
    const auto& now = *of_variant(variant, outcome.work);
    const auto& before = *of_variant(base, outcome.work);
    if (has_same_inputs(now.launches, before.launches) && now.has_defined_results &&
        now.results != before.results) {
      result_.findings.push_back(
          reporter_.placed(make_finding({.rule = Rule::result_changed,
                                         .variant = variant,
                                         .cause = Cause::base,
                                         .values = findings::ChangedResults{base}}),
                           outcome));
    }
  }

  void hold_against_golden(CountedKernel& kernel, const std::string& variant,
                           const std::vector<Finding*>& findings) {
    if (request_.lineage == nullptr) {
      return;
    }
    const auto at = place(kernel, variant);
    auto& entry = result_.for_goldens[at];
    const auto& fresh = *of_variant(variant, kernel.run.outcome.work);
    const auto& profile = *of_variant(variant, kernel.profiles);
    entry.work = {fresh.launches, profile.total, profile.machine.resident_warps,
                  fresh.has_defined_results ? fresh.results : ""};
    const auto* const kept = request_.kept_work(at);
    if (kept == nullptr) {
      return;
    }
    const auto [work, same] = like_golden(kernel, variant, *kept);
    if (same == nullptr) {
      entry.obstacle = work != nullptr ? work->obstacle : "its cases do other work now";
      return;
    }
    entry.ratio = cost::ratio_to(reference_to(*kept), *same);
    entry.unreached = cost::unreached_facts(*same);
    if (*entry.ratio >= request_.slowdown_limit) {
      entry.findings.push_back(reporter_.placed(
          cost::slowdown_finding(*same, reference_to(*kept), findings), kernel.run.outcome));
    }
    const bool has_same_data =
        !is_of_executable(kept->launches) || has_same_inputs(work->launches, kept->launches);
    if (has_same_data && work->has_defined_results && !kept->results.empty() &&
        work->results != kept->results) {
      entry.findings.push_back(
          reporter_.placed(make_finding({.rule = Rule::result_changed,
                                         .variant = variant,
                                         .cause = Cause::golden,
                                         .values = findings::ChangedResults{}}),
                           kernel.run.outcome));
    }
  }

  void add_costs(CountedKernel& kernel) {
    const auto& outcome = kernel.run.outcome;
    double least = std::numeric_limits<double>::infinity();
    for (const auto& profile : kernel.profiles) {
      least = std::min(least, profile.estimate.cycles);
    }
    Strings variants;
    for (const auto& side : context_.target != nullptr ? std::span(context_.target->sides)
                                                       : std::span<const Evaluation>()) {
      variants.push_back(side.variant.name);
    }
    for (const auto& work : outcome.work) {
      add_unique(variants, work.variant);
    }
    for (const auto& variant : variants) {
      KernelCost cost{outcome.name, reporter_.source(), reporter_.arch(), variant,
                      kernel.run.workload};
      const auto* const work = of_variant(variant, kernel.run.outcome.work);
      cost.obstacle = work != nullptr ? work->obstacle : outcome.not_run;
      if (const auto* const profile = of_variant(variant, kernel.profiles)) {
        describe(*profile, least, cost);
      }
      if (const auto entry = result_.for_goldens.find(place(kernel, variant));
          entry != result_.for_goldens.end()) {
        cost.golden_ratio = entry->second.ratio;
      }
      if (cost.counts || !cost.obstacle.empty()) {
        result_.costs.push_back(std::move(cost));
      }
    }
  }

  void describe(const Profile& profile, double least_cycles, KernelCost& cost) {
    cost.counts = profile.total;
    cost.resident_warps = profile.machine.resident_warps;
    cost.relative_time = profile.estimate.cycles / least_cycles;
    cost.bound = profile.estimate.bound;
    cost.card = profile.machine.card->name;
    cost.is_card_measured = profile.machine.card->is_measured;
    if (explained_.contains(&profile)) {
      cost.lines = cost::line_costs(profile, least_cycles);
    }
    for (auto& line : cost.lines) {
      line.text = reporter_.text_at(line.location);
    }
  }

  const AppraisalContext& context_;
  const CostRequest& request_;
  std::set<const Profile*> explained_;
  Appraisal result_;
  RunReporter reporter_;
};

}  // namespace

Appraisal appraise(TargetRuns runs, const AppraisalContext& context) {
  return Appraiser(context).run(std::move(runs));
}

}  // namespace twinptx::pipeline
