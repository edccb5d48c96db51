#include "experiments/reduce/finder.h"

#include "experiments/reduce/observation.h"
#include "experiments/reduce/replay.h"
#include "experiments/reduce/traced_launches.h"
#include "experiments/reduce/witnesses.h"
#include "pipeline/launches/executables.h"
#include "pipeline/launches/launcher.h"
#include "pipeline/survey.h"

namespace twinptx::experiments::reduce {
namespace {

using launches::FixedLaunch;
using launches::KernelOrder;
using workspace::Plan;

// The shared flags move from the variants to the units, so that they can be cut with the source.
Plan with_flags_in_units(Plan plan, const Workspace& workspace) {
  for (auto& unit : plan.inputs.units) {
    append(unit.flags, shared_flags(workspace));
  }
  for (auto& variant : plan.variants) {
    variant.flags = variant.own_flags;
  }
  return plan;
}

// Leaves out the targets that have no selected kernel.
Plan with_selected_kernels(Plan plan, Workspace workspace) {
  workspace.request.facts_only = true;
  const auto report = pipeline::survey(Subcommand::compare, plan, workspace).report;
  std::erase_if(plan.targets, [&](const workspace::Target& target) {
    const auto& unit = plan.unit_of(target);
    return !unit.is_source() ||
           std::ranges::none_of(report.kernels, [&](const KernelReport& kernel) {
             return kernel.source == unit_name(unit) && kernel.arch == target.arch;
           });
  });
  if (plan.targets.empty() && !report.failures.empty()) {
    throw Error("{}", report.failures[0].message).hint(report.failures[0].hint);
  }
  if (plan.targets.empty()) {
    throw Error("only a source can be reduced, and the kernel is in none");
  }
  return plan;
}

// An approximation or a contraction will do only if nothing worse is found.
bool is_slight(const Finding& finding) {
  return finding.rule == Rule::result_mismatch && finding.cause != Cause::suspected_miscompile;
}

// In one target.
class Finder {
 public:
  Finder(const Plan& plan, const workspace::Target& target, Rule rule, const Workspace& workspace)
      : plan_(plan),
        unit_(plan.unit_of(target)),
        arch_(target.arch),
        rule_(rule),
        workspace_(workspace) {}

  // Why a finding that was met will not do.
  [[nodiscard]] const std::optional<Error>& objection() const { return objection_; }

  std::optional<FoundFault> by_rules(Method method) {
    auto seen = observe(unit_, plan_.variants, {method, {.rule = rule_}, arch_}, workspace_);
    for (const auto& finding : seen.findings) {
      const auto bad = std::ranges::find(plan_.variants, finding.variant, &Variant::name);
      const auto good = std::ranges::find_if(
          plan_.variants, [&](const Variant& each) { return avoids(each, finding, seen); });
      if (bad == plan_.variants.end() || good == plan_.variants.end()) {
        objection_ =
            Error("every variant has this finding, so no compiler is to blame: {}", finding.message)
                .hint("`twinptx fix` may cure it; --with adds a variant that may not have it");
        continue;
      }
      const bool is_about_build = rule_ == Rule::portability;
      const auto kernels = launch_orders({is_about_build ? *good : *bad}).orders.kernels;
      auto kernel = std::ranges::find(kernels, finding.kernel, &KernelOrder::name);
      auto fault = fault_of(kernel != kernels.end() ? *kernel : kernels.at(0), *bad, *good);
      fault.method = method;
      fault.complaint = seen.complaints[bad->name];
      const auto name = fault.finding.kernel;
      fault.finding = finding;
      fault.finding.kernel = name;
      const auto needs_header = !fault.complaint.empty() || !seen.complaints[good->name].empty();
      return FoundFault{std::move(fault), unit_, {}, {finding, needs_header && !is_about_build}};
    }
    return std::nullopt;
  }

  std::optional<FoundFault> by_replay(const pipeline::RunOptions& options,
                                      Clock::time_point deadline) {
    tolerance_ = tolerance_of(options, workspace_);
    const auto is_open = [&] { return !found_ || is_slight(found_->fault.finding); };
    const auto orders = launch_orders(plan_.variants);
    for (const auto& kernel : orders.orders.kernels) {
      const auto visit = [&](const FixedLaunch& launch) {
        try_launch(kernel, launch);
        return is_open() && Clock::now() < deadline;
      };
      for (const auto& executable : is_open() ? executables() : std::vector<Plan>()) {
        const auto& source = lead_source(kernel);
        try {
          visit_traced_launches(executable, source.symbol, source.parameter_names, options,
                                workspace_, visit);
        } catch (const Error& error) {
          objection_ = error;
        }
      }
    }
    const auto outcomes = is_open() ? run_launcher(orders, target_, workspace_)
                                    : std::vector<launches::KernelOutcome>();
    for (std::size_t at = 0; at < outcomes.size(); ++at) {
      for (const auto& launch : outcomes[at].fixed_launches) {
        if (is_open()) {
          try_launch(orders.orders.kernels[at], launch);
        }
      }
    }
    return found_;
  }

 private:
  pipeline::TargetOrders launch_orders(const std::vector<Variant>& variants) {
    target_ = evaluate_whole_target(unit_, variants, arch_, pipeline::Stage::ptx, workspace_);
    return make_orders(plan_, target_, {.goal = launches::Goal::fix}, {}, workspace_);
  }

  static const launches::KernelSource& lead_source(const KernelOrder& kernel) {
    return *std::ranges::find_if(kernel.sides,
                                 [](const auto& side) { return !side.symbol.empty(); });
  }

  [[nodiscard]] Fault fault_of(const KernelOrder& kernel, const Variant& bad,
                               const Variant& good) const {
    Fault fault{.method = Method::replay,
                .finding = {.rule = rule_, .kernel = kernel.name},
                .arch = arch_,
                .bad = bad,
                .good = good,
                .written_for = unit_.written_for,
                .symbol = lead_source(kernel).symbol,
                .tolerance = tolerance_};
    std::ranges::transform(kernel.statements, std::back_inserter(fault.statements),
                           &launches::Statement::text);
    return fault;
  }

  [[nodiscard]] std::vector<Plan> executables() const {
    auto own = pipeline::own_executables(plan_, workspace::Invention::rest, workspace_);
    if (own.tests) {
      own.programs.push_back(std::move(*own.tests));
    }
    std::erase_if(own.programs, [&](const Plan& program) {
      return std::ranges::count(program.inputs.units, unit_.path, &Unit::path) == 0;
    });
    return std::move(own.programs);
  }

  // Two variants may also disagree because the ptxas of one is wrong.
  [[nodiscard]] std::vector<Fault> possible_faults(const KernelOrder& kernel) const {
    std::vector<Fault> faults;
    for (const auto& good : plan_.variants) {
      for (const auto& bad : plan_.variants) {
        const bool is_new = rule_ == Rule::result_mismatch ? &good < &bad : &good != &bad;
        if (is_new && rule_ != Rule::assembler_mismatch) {
          faults.push_back(fault_of(kernel, bad, good));
        }
      }
    }
    for (const auto& bad : plan_.variants) {
      if (rule_ == Rule::assembler_mismatch || rule_ == Rule::result_mismatch) {
        const bool is_clang = bad.compiler.family == toolchain::Family::clang;
        const Strings words{is_clang ? "-Xcuda-ptxas" : "-Xptxas", "-O0"};
        faults.push_back(fault_of(kernel, bad, with_flags(bad, words, "-ptxas-O0")));
        faults.back().finding.rule = Rule::assembler_mismatch;
      }
    }
    return faults;
  }

  void try_launch(const KernelOrder& kernel, const FixedLaunch& launch) {
    for (auto& fault : possible_faults(kernel)) {
      try {
        auto sighting = sight_by_replay(fault, unit_, launch, Likeness::rule, workspace_);
        if (!sighting || (found_ && is_slight(sighting->finding))) {
          continue;
        }
        fault.finding = sighting->finding;
        fault = with_witnesses(std::move(fault), unit_, launch, workspace_);
        sighting = sight_by_replay(fault, unit_, launch, Likeness::exact, workspace_);
        if (sighting) {
          found_ = {std::move(fault), unit_, launch, std::move(*sighting)};
          return;
        }
      } catch (const Error& error) {
        objection_ = error;
      }
    }
  }

  const Plan& plan_;
  const Unit& unit_;
  std::string arch_;
  Rule rule_;
  const Workspace& workspace_;
  Tolerance tolerance_;
  pipeline::EvaluatedTarget target_;  // of the latest orders
  std::optional<FoundFault> found_;
  std::optional<Error> objection_;
};

std::optional<FoundFault> find_in_target(Finder& finder, Rule rule,
                                         const pipeline::RunOptions& options,
                                         Clock::time_point deadline) {
  const auto origin = rule_info(rule).origin;
  if (origin == RuleOrigin::run_time) {
    return finder.by_replay(options, deadline);
  }
  if (origin == RuleOrigin::counted) {
    return finder.by_rules(Method::counts);
  }
  auto found = finder.by_rules(Method::facts);
  // Only counts show a copy that has become a loop over bytes.
  return found || rule != Rule::narrow_access ? found : finder.by_rules(Method::counts);
}

void require_rule_of_compilers(Rule rule, const Plan& plan) {
  const bool is_of_project = rule_info(rule).origin == RuleOrigin::elsewhere &&
                             rule != Rule::portability && rule != Rule::unpaired_kernel;
  if (is_of_project || rule == Rule::result_changed || rule == Rule::undefined_behaviour ||
      rule == Rule::program_failed || rule == Rule::needs_gpu) {
    throw Error("a finding of {} is not about what one compiler does", name_of(rule))
        .hint("name the rule that tells the variants apart, such as slowdown or result-mismatch");
  }
  if (plan.variants.size() == 1 && rule != Rule::assembler_mismatch) {
    throw Error("it takes a second variant, which does not have the finding")
        .hint("give --with twice, or not at all");
  }
}

}  // namespace

FoundFault find_fault(Plan plan, Rule rule, const pipeline::RunOptions& options,
                      Clock::time_point deadline, const Workspace& workspace) {
  require_rule_of_compilers(rule, plan);
  plan = with_selected_kernels(with_flags_in_units(std::move(plan), workspace), workspace);
  std::optional<Error> objection;
  for (const auto& target : plan.targets) {
    Finder finder(plan, target, rule, workspace);
    if (auto found = find_in_target(finder, rule, options, deadline)) {
      return std::move(*found);
    }
    objection = objection ? objection : finder.objection();
  }
  const bool runs = rule_info(rule).origin == RuleOrigin::run_time;
  throw objection.value_or(
      Error("{} has no finding of {} that tells the variants apart",
            prose_list(workspace.request.kernels), name_of(rule))
          .hint(fmt::format("give the options with which `twinptx {}` shows it",
                            runs ? "crosscheck" : "compare --invent all")));
}

}  // namespace twinptx::experiments::reduce
