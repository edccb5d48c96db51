#include "pipeline/targets.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <mutex>
#include <set>

#include "pipeline/device_link.h"
#include "pipeline/one_sided_source.h"
#include "support/error.h"

namespace twinptx::pipeline {
namespace {

bool needs_device_link(const Evaluation& evaluation) {
  return evaluation.job.options.relocatable && evaluation.machine->log;
}

class TargetEvaluator {
 public:
  TargetEvaluator(const Plan& plan, Stage stage, const Workspace& workspace,
                  const TargetVisitor& visit)
      : plan_(plan),
        stage_(stage),
        workspace_(workspace),
        visit_(visit),
        failures_(plan.targets.size()) {}

  std::vector<Failure> run() && {
    auto& pool = workspace_.pool();
    pool.parallel_for(plan_.targets.size(), [&](std::size_t index) {
      auto target = evaluate_target(index);
      if (std::ranges::any_of(target.sides, needs_device_link)) {
        const std::scoped_lock lock(mutex_);
        unlinked_.push_back(std::move(target));
      } else {
        finish(target);
      }
    });
    link_targets();
    pool.parallel_for(unlinked_.size(), [&](std::size_t at) { finish(unlinked_[at]); });
    return distinct_failures();
  }

 private:
  void add_failure(const EvaluatedTarget& target, const std::string& variant, const Error& error) {
    Failure failure{unit_name(*target.unit), variant, error.what(), error.hint()};
    if (toolchain::lacks_header(error)) {
      failure.hint =
          "name the header's folder behind --, as in `-- -Iinclude`, or in `flags` of "
          "twinptx.toml; or give the build folder as the input";
    }
    const std::scoped_lock lock(mutex_);
    failures_[target.index].push_back(std::move(failure));
  }

  std::optional<Evaluation> evaluate_side(const EvaluatedTarget& target, const Variant& variant) {
    const auto& unit = *target.unit;
    if (!has_unit(variant, unit)) {
      return std::nullopt;
    }
    try {
      return evaluate(unit, variant, {target.arch}, stage_, workspace_);
    } catch (const Error& error) {
      add_failure(target, unit.is_source() ? variant.name : "", error);
      return std::nullopt;
    }
  }

  EvaluatedTarget evaluate_target(std::size_t index) {
    const auto& planned = plan_.targets[index];
    EvaluatedTarget target{index, &plan_.unit_of(planned), planned.arch};
    show_progress(target, 0);
    const auto& variants = target.unit->is_source() ? plan_.variants : ready_made_;
    std::vector<std::optional<Evaluation>> sides(variants.size());
    workspace_.pool().parallel_for(sides.size(), [&](std::size_t side) {
      sides[side] = evaluate_side(target, variants[side]);
    });
    for (auto& side : sides) {
      if (side) {
        target.sides.push_back(std::move(*side));
      }
    }
    target.is_complete = failures_[index].empty();
    for (const auto& failure : failures_[index]) {
      const auto variant = std::ranges::find(variants, failure.variant, &Variant::name);
      if (variant != variants.end()) {
        append(target.rejections, rejection_findings(failure, *variant, target.sides));
      }
    }
    return target;
  }

  void link_targets() {
    std::ranges::sort(unlinked_, {}, &EvaluatedTarget::index);
    using VariantAndArch = std::pair<std::string, std::string>;
    std::map<VariantAndArch, std::vector<Evaluation*>> programs;
    for (auto& target : unlinked_) {
      for (auto& side : target.sides) {
        if (needs_device_link(side)) {
          programs[{side.variant.name, target.arch}].push_back(&side);
        }
      }
    }
    for (const auto& [key, units] : programs) {
      link_relocatable(units, *workspace_.runner);
    }
  }

  void finish(const EvaluatedTarget& target) {
    try {
      if (!target.sides.empty()) {
        visit_(target);
      }
    } catch (const Error& error) {
      add_failure(target, "", error);
    }
    show_progress(target, 1);
  }

  void show_progress(const EvaluatedTarget& target, std::size_t finished) {
    const std::scoped_lock lock(mutex_);
    done_ += finished;
    workspace_.request.progress(done_, plan_.targets.size(), unit_name(*target.unit));
  }

  // A source that does not compile fails alike for every architecture; once is enough to say so.
  std::vector<Failure> distinct_failures() {
    std::vector<Failure> distinct;
    std::set<std::pair<std::string, std::string>> seen;
    for (auto& failures : failures_) {
      std::ranges::sort(failures, {}, &Failure::variant);
      for (const auto& failure : failures) {
        if (seen.emplace(failure.source, failure.variant).second) {
          distinct.push_back(failure);
        }
      }
    }
    return distinct;
  }

  const Plan& plan_;
  Stage stage_;
  const Workspace& workspace_;
  const TargetVisitor& visit_;
  std::vector<Variant> ready_made_{workspace::ready_made_variant()};
  std::vector<std::vector<Failure>> failures_;  // by target
  std::vector<EvaluatedTarget> unlinked_;       // these wait for one another
  std::size_t done_ = 0;
  std::mutex mutex_;
};

}  // namespace

EvaluatedTarget evaluate_whole_target(const Unit& unit, const std::vector<Variant>& variants,
                                      const std::string& arch, Stage stage,
                                      const Workspace& workspace) {
  EvaluatedTarget target{.unit = &unit, .arch = arch};
  target.sides.resize(variants.size());
  workspace.pool().parallel_for(variants.size(), [&](std::size_t at) {
    target.sides[at] = evaluate(unit, variants[at], {arch}, stage, workspace);
  });
  return target;
}

std::vector<Failure> evaluate_targets(const Plan& plan, Stage stage, const Workspace& workspace,
                                      const TargetVisitor& visit) {
  assert(stage != Stage::object);
  return TargetEvaluator(plan, stage, workspace, visit).run();
}

}  // namespace twinptx::pipeline
