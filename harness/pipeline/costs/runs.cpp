#include "pipeline/costs/runs.h"

#include "pipeline/examine.h"
#include "pipeline/launches/launcher.h"

namespace twinptx::pipeline {
namespace {

using WorkByName = std::map<std::string, std::vector<CountedWork>>;

// By the names of the report. Unless all variants have done the same work, as when a case fails
// under one, a kernel is left to the launcher.
WorkByName work_in_executable(const EvaluatedTarget& target, const CountedExecutable& executable) {
  WorkByName found;
  for (const auto& [name, members] : pairings_of(target)) {
    std::vector<CountedWork> work;
    for (std::size_t side = 0; side < members.size(); ++side) {
      const auto member = members[side];
      const auto own =
          member
              ? executable.kernels.find(counted_name(target.sides[side].kernels()[*member].symbol))
              : executable.kernels.end();
      if (own != executable.kernels.end()) {
        std::ranges::copy_if(own->second, std::back_inserter(work), [&](const CountedWork& each) {
          return each.variant == target.sides[side].variant.name;
        });
      }
    }
    const auto is_like_first = [&](const CountedWork& each) {
      return is_same_work(each.launches, work[0].launches);
    };
    const auto present =
        std::ranges::count_if(members, [](const auto& member) { return member.has_value(); });
    if (std::ssize(work) == present && std::ranges::all_of(work, is_like_first)) {
      found[name] = std::move(work);
    }
  }
  return found;
}

Place place_in(const EvaluatedTarget& target, const std::string& kernel, std::size_t side) {
  return {kernel, unit_name(*target.unit), target.arch, target.sides[side].variant.name};
}

// Gives each kernel the launches of its goldens, and leaves out those that need no launcher.
void choose_kernels(const EvaluatedTarget& target, const WorkByName& counted,
                    const CostRequest& request, std::vector<launches::KernelOrder>& kernels) {
  for (auto& kernel : kernels) {
    for (std::size_t side = 0; side < kernel.sides.size(); ++side) {
      const auto* const kept = request.kept_work(place_in(target, kernel.name, side));
      if (kept != nullptr && !is_of_executable(kept->launches)) {
        kernel.sides[side].kept_launches = kept->launches;
      }
    }
  }
  std::erase_if(kernels, [&](const launches::KernelOrder& kernel) {
    bool is_wanted = false;
    bool has_kept_launches = false;
    for (std::size_t side = 0; side < kernel.sides.size(); ++side) {
      is_wanted |= request.wants(place_in(target, kernel.name, side));
      has_kept_launches |= !kernel.sides[side].kept_launches.empty();
    }
    const bool may_invent =
        request.invention != workspace::Invention::none && !counted.contains(kernel.name);
    return !is_wanted || (kernel.statements.empty() && !has_kept_launches && !may_invent);
  });
}

Workload workload_of(const launches::KernelOutcome& outcome) {
  if (outcome.launches.empty()) {
    return Workload::none;
  }
  return outcome.launches[0].origin == LaunchOrigin::stated ? Workload::stated : Workload::invented;
}

// The launcher may have run it too, for the sake of a golden that has invented launches.
void use_executable(std::vector<CountedWork> work, Workload workload, KernelRun& run) {
  auto& outcome = run.outcome;
  for (auto& fresh : outcome.work) {
    if (std::ranges::count(outcome.kept_work, fresh.variant, &CountedWork::variant) == 0) {
      outcome.kept_work.push_back(std::move(fresh));
    }
  }
  outcome.work = std::move(work);
  outcome.launches.clear();
  outcome.not_run.clear();
  run.workload = workload;
}

}  // namespace

TargetRuns run_kernels(const Plan& plan, const EvaluatedTarget& target,
                       const CountedExecutable* executable, const CostRequest& request,
                       SharedDisassembly& disassembly, const Workspace& workspace) {
  auto counted = executable != nullptr ? work_in_executable(target, *executable) : WorkByName{};
  auto settings = launch_settings(request.options, choose_backend("cpu"), workspace);
  settings.goal = launches::Goal::count;
  settings.code = ExecutedCode::ptx;
  settings.holds_kept_clean = request.holds_kept_clean;
  const LaunchChoice choice{
      .revise = [&](auto& kernels) { choose_kernels(target, counted, request, kernels); }};
  auto orders = make_orders(plan, target, settings, choice, workspace);
  orders.disassembly_of = [&](std::string_view cubin) {
    return disassembly.text_of(target.index, cubin);
  };
  TargetRuns runs{.not_checked = std::move(orders.unmet_comments),
                  .failures = std::move(orders.failures)};
  for (auto& outcome : run_launcher(orders, target, workspace)) {
    auto& run = runs.kernels.emplace_back(KernelRun{workload_of(outcome), std::move(outcome)});
    if (auto work = counted.extract(run.outcome.name); work && run.workload != Workload::stated) {
      use_executable(std::move(work.mapped()), executable->workload, run);
    }
  }
  for (auto& [name, work] : counted) {
    if (kernel_matches(workspace.request.kernels, name)) {
      use_executable(std::move(work), executable->workload,
                     runs.kernels.emplace_back(KernelRun{.outcome = {name}}));
    }
  }
  return runs;
}

}  // namespace twinptx::pipeline
