// Launches with no host program. The launcher searches again under the plan's own variants, which
// gives the same launches, and then runs those under the experiments.
#include "experiments/causes/rerun.h"
#include "pipeline/launches/launcher.h"

namespace twinptx::experiments {
namespace {

class LaunchRerun final : public Rerun {
 public:
  LaunchRerun(const Plan& plan, const workspace::Target& target,
              std::map<std::string, launches::Repeats> kernels, launches::LaunchSettings settings,
              const Workspace& workspace)
      : plan_(plan),
        target_(target),
        kernels_(std::move(kernels)),
        settings_(settings),
        workspace_(workspace) {
    settings_.goal = launches::Goal::compare;
    settings_.code = ExecutedCode::ptx;
    settings_.writes_cases = false;
  }

  std::vector<Sighting> run(const Variant& variant) override { return repeat_under({variant}); }

  std::vector<Sighting> compare(const Variant& left, const Variant& right) override {
    return repeat_under({left, right});
  }

 private:
  [[nodiscard]] pipeline::EvaluatedTarget evaluate_with(std::vector<Variant> experiments) const {
    const auto& unit = plan_.unit_of(target_);
    auto variants = plan_.variants;
    std::erase_if(variants, [&](const Variant& variant) { return !has_unit(variant, unit); });
    for (auto& experiment : experiments) {
      experiment.is_experiment = true;
      variants.push_back(std::move(experiment));
    }
    return evaluate_whole_target(unit, variants, target_.arch, pipeline::Stage::ptx, workspace_);
  }

  void choose_kernels(std::vector<launches::KernelOrder>& orders) const {
    std::erase_if(orders, [&](const auto& order) { return !kernels_.contains(order.name); });
    for (auto& order : orders) {
      order.repeats = kernels_.at(order.name);
    }
  }

  static void add_sightings(const launches::KernelOutcome& outcome,
                            std::vector<Sighting>& sightings) {
    if (!outcome.not_run.empty()) {
      throw Error("{} did not run: {}", outcome.name, outcome.not_run);
    }
    for (const auto& repeat : outcome.repeats) {
      if (!repeat.obstacle.empty() && !has_error(repeat.findings)) {
        throw Error("{} did not run to its end: {}", outcome.name, repeat.obstacle);
      }
      const auto& launch = outcome.launches.at(repeat.launch);
      for (auto finding : repeat.findings) {
        finding.kernel = outcome.name;
        sightings.push_back(
            {std::move(finding), repeat.is_troubled ? Strings{outcome.name} : Strings{},
             findings::InLaunch{.launch = launch_text(launch),
                                .is_stated = launch.origin == LaunchOrigin::stated}});
      }
    }
  }

  std::vector<Sighting> repeat_under(std::vector<Variant> experiments) {
    const auto target = evaluate_with(std::move(experiments));
    const pipeline::LaunchChoice choice{.revise = [this](auto& orders) { choose_kernels(orders); }};
    const auto orders = pipeline::make_orders(plan_, target, settings_, choice, workspace_);
    std::vector<Sighting> sightings;
    for (const auto& outcome : pipeline::run_launcher(orders, target, workspace_)) {
      const bool has_none = outcome.repeats.empty() && outcome.not_run.empty();
      if (has_none && kernels_.at(outcome.name) == launches::Repeats::troubled) {
        throw Error("the PTX of {} did not go wrong again", outcome.name);
      }
      add_sightings(outcome, sightings);
    }
    return sightings;
  }

  const Plan& plan_;
  const workspace::Target& target_;
  std::map<std::string, launches::Repeats> kernels_;
  launches::LaunchSettings settings_;
  const Workspace& workspace_;
};

}  // namespace

std::unique_ptr<Rerun> rerun_of_launches(const Plan& plan, const workspace::Target& target,
                                         std::map<std::string, launches::Repeats> kernels,
                                         launches::LaunchSettings settings,
                                         const Workspace& workspace) {
  return std::make_unique<LaunchRerun>(plan, target, std::move(kernels), settings, workspace);
}

}  // namespace twinptx::experiments
