#include "pipeline/costs/costs.h"

#include "model/selector.h"
#include "pipeline/costs/appraisal.h"
#include "pipeline/evidence.h"
#include "pipeline/launches/executables.h"
#include "pipeline/launches/launch_kernels.h"
#include "pipeline/launches/obstacles.h"

namespace twinptx::pipeline {
namespace {

using workspace::Target;

// By unit and architecture.
using CountedExecutables =
    std::map<std::pair<fs::path, std::string>, std::shared_ptr<const CountedExecutable>>;

// The targets that have a kernel to run. One that did not build has its failure in the report.
Plan targets_to_run(Plan plan, const CostRequest& request, const Report& report) {
  std::set<std::pair<std::string, std::string>> wanted;
  for (const auto& kernel : report.kernels) {
    for (const auto& own : kernel.variants) {
      if (request.wants({kernel.name, kernel.source, kernel.arch, own.variant})) {
        wanted.emplace(kernel.source, kernel.arch);
      }
    }
  }
  std::erase_if(plan.targets, [&](const Target& target) {
    const auto& unit = plan.unit_of(target);
    return (!unit.is_source() && !request.is_asked_for) ||
           !wanted.contains({unit_name(unit), target.arch});
  });
  return plan;
}

// Each source with cases is linked alone, so that its costs do not depend on the other inputs.
std::vector<Plan> executables_of(const Plan& plan, const CostRequest& request,
                                 const Workspace& workspace) {
  if (request.runs_programs) {
    auto [tests, programs, not_linked] = own_executables(plan, request.invention, workspace);
    if (tests) {
      programs.push_back(std::move(*tests));
    }
    return std::move(programs);
  }
  std::set<std::size_t> units;
  for (const auto& target : plan.targets) {
    units.insert(target.unit);
  }
  std::vector<Plan> executables;
  for (const auto index : units) {
    const auto& unit = plan.inputs.units[index];
    if (unit.is_source() && request.invention != workspace::Invention::all &&
        entry_of(unit) == workspace::Entry::cases) {
      executables.push_back({.inputs = {.units = {unit}}, .variants = plan.variants});
    }
  }
  return executables;
}

CountedExecutables count_executables(const Plan& plan, const CostRequest& request,
                                     const Workspace& workspace, Report& report) {
  const auto executables = executables_of(plan, request, workspace);
  std::vector<std::pair<const Plan*, std::string>> jobs;
  for (const auto& executable : executables) {
    for (const auto& target : plan.targets) {
      if (plan.unit_of(target).path == executable.inputs.units[0].path) {
        add_unique(jobs, std::pair(&executable, target.arch));
      }
    }
  }
  std::vector<std::shared_ptr<CountedExecutable>> counted(jobs.size());
  workspace.pool().parallel_for(jobs.size(), [&](std::size_t at) {
    const auto& [executable, arch] = jobs[at];
    counted[at] = std::make_shared<CountedExecutable>();
    try {
      *counted[at] = count_executable(*executable, arch, request.options, workspace);
    } catch (const Error& error) {
      counted[at]->not_checked.emplace_back(
          fmt::format("the cost of {} on its own launches, so others are invented: {}",
                      unit_name(executable->inputs.units[0]), before(error.what(), "\n")));
    }
  });
  CountedExecutables by_unit;
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    for (const auto& limit : counted[at]->not_checked) {
      add_unique(report.not_checked, limit);
    }
    for (const auto& unit : jobs[at].first->inputs.units) {
      by_unit.try_emplace({unit.path, jobs[at].second}, counted[at]);
    }
  }
  return by_unit;
}

void add_appraisal(Appraisal appraisal, Report& report, CostsForGoldens& for_goldens) {
  append(report.costs, std::move(appraisal.costs));
  append(report.launches, std::move(appraisal.launches));
  append(report.findings, std::move(appraisal.findings));
  append(report.failures, std::move(appraisal.failures));
  for (const auto& limit : appraisal.not_checked) {
    add_unique(report.not_checked, limit);
  }
  for_goldens.merge(appraisal.for_goldens);
}

bool has_nvdisasm(const Plan& plan, const Workspace& workspace) {
  const auto* toolkit = plan.variants.empty() ? nullptr : &plan.variants[0].compiler.toolkit;
  return find_nvdisasm(toolkit, workspace).has_value();
}

void remark_on_cards(Report& report) {
  for (const auto& cost : report.costs) {
    if (cost.counts && !cost.is_card_measured) {
      add_unique(report.remarks,
                 fmt::format("Estimates for {} rest on published figures of the {}, and were held "
                             "to no card.",
                             cost.arch, cost.card));
    }
  }
}

}  // namespace

const golden::KeptWork* CostRequest::kept_work(const Place& place) const {
  if (lineage == nullptr || !lineage->work.contains(place)) {
    return nullptr;
  }
  return &lineage->work.at(place);
}

bool CostRequest::has_only_facts(const Place& place) const {
  return lineage != nullptr && lineage->with_only_facts.contains(place);
}

std::optional<CostRequest> usual_cost_request(const Workspace& workspace) {
  const auto& request = workspace.request;
  const auto& config = workspace.config;
  const auto code = request.code ? request.code : config.code;
  if (request.no_run || request.facts_only || (code == ExecutedCode::ptx && !request.run)) {
    return std::nullopt;
  }
  return CostRequest{.invention = invention_of(request.invent, workspace),
                     .is_asked_for = request.run,
                     .has_all_lines = request.all || request.listings,
                     .slowdown_limit = request.max_slowdown.value_or(config.max_slowdown),
                     .has_base = !request.base.empty()};
}

CostsForGoldens measure_costs(const Plan& whole_plan, const CostRequest& request,
                              const Workspace& workspace, Report& report) {
  const auto plan = targets_to_run(whole_plan, request, report);
  if (plan.targets.empty()) {
    return {};
  }
  if (!has_nvdisasm(plan, workspace)) {
    report.not_checked.emplace_back(
        "costs, since nvdisasm was not found (scripts/setup installs it)");
    return {};
  }
  const auto executables = count_executables(plan, request, workspace, report);
  const auto findings = policy::findings_by_place(report.findings);
  std::vector<Appraisal> appraisals(plan.targets.size());
  SharedDisassembly disassembly(plan, workspace);
  const auto visit = [&](const EvaluatedTarget& target) {
    auto& appraisal = appraisals[target.index];
    const auto executable = executables.find({target.unit->path, target.arch});
    try {
      if (is_closed_library(*target.unit)) {
        throw Error("NVIDIA's closed libraries are not emulated");
      }
      auto runs = run_kernels(plan, target,
                              executable == executables.end() ? nullptr : executable->second.get(),
                              request, disassembly, workspace);
      appraisal = appraise(std::move(runs), {&target, plan.variants, findings, request, workspace});
    } catch (const Error& error) {
      appraisal.not_checked.emplace_back(
          fmt::format("the costs of {}: {}", unit_name(*target.unit), before(error.what(), "\n")));
    }
  };
  const auto together =
      request.runs_programs ? as_builds_of_one_source(plan, workspace) : std::nullopt;
  if (together) {
    visit(*together);
  } else {
    evaluate_targets(plan, Stage::ptx, workspace, visit);
  }
  CostsForGoldens for_goldens;
  for (auto& appraisal : appraisals) {
    add_appraisal(std::move(appraisal), report, for_goldens);
  }
  // As a merge of shards has them.
  std::ranges::stable_sort(report.costs, {}, [](const KernelCost& cost) {
    return std::tie(cost.source, cost.arch, cost.kernel);
  });
  remark_on_cards(report);
  return for_goldens;
}

Report ready_made_costs(const CostRequest& request, const Workspace& workspace) {
  const auto& inputs = workspace.request.inputs;
  auto executable = count_ready_made(inputs, request.options, workspace);
  Report report{.command = Subcommand::profile, .not_checked = executable.not_checked};
  for (const auto& input : inputs) {
    report.variants.push_back({input});
  }
  TargetRuns runs;
  for (auto& [signature, work] : executable.kernels) {
    if (const std::string name(before(signature, "\t"));
        kernel_matches(workspace.request.kernels, name)) {
      runs.kernels.push_back({executable.workload, {.name = name, .work = std::move(work)}});
    }
  }
  CostsForGoldens unused;
  add_appraisal(appraise(std::move(runs), {nullptr, {}, {}, request, workspace}), report, unused);
  remark_on_cards(report);
  return report;
}

}  // namespace twinptx::pipeline
