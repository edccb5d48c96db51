#include "experiments/reduce/observation.h"

#include "model/findings/costs.h"
#include "pipeline/costs/costs.h"
#include "pipeline/examine.h"
#include "pipeline/one_sided_source.h"
#include "pipeline/portability.h"

namespace twinptx::experiments::reduce {
namespace {

std::string first_error(std::string_view messages) {
  return std::string(before(after(messages, "error: "), "\n"));
}

// A variant that does not build is left out, if that is a finding of the rule.
pipeline::EvaluatedTarget build_sides(const Unit& unit, const std::vector<Variant>& variants,
                                      const Fault& sought, const Workspace& workspace,
                                      Observation& observation) {
  pipeline::EvaluatedTarget target{.unit = &unit, .arch = sought.arch};
  std::vector<std::pair<const Variant*, Error>> failures;
  for (const auto& variant : variants) {
    try {
      target.sides.push_back(
          evaluate(unit, variant, {sought.arch}, pipeline::Stage::cubin, workspace));
    } catch (const Error& error) {
      if (sought.finding.rule != Rule::portability) {
        throw;
      }
      failures.emplace_back(&variant, error);
    }
  }
  for (const auto& [variant, error] : failures) {
    const auto found =
        pipeline::rejection_findings({.message = error.what()}, *variant, target.sides);
    if (found.empty()) {
      throw Error(error);
    }
    append(observation.findings, found);
    observation.complaints[variant->name] = first_error(error.what());
  }
  return target;
}

void add_portability(const pipeline::EvaluatedTarget& target, Rule rule, const Workspace& workspace,
                     Observation& observation) {
  for (const auto& side : target.sides) {
    if (const auto error = first_error(side.compiled.portability.errors); !error.empty()) {
      observation.complaints[side.variant.name] = error;
    }
    if (rule == Rule::portability) {
      append(observation.findings, portability_findings(side, ""));
      append(observation.findings, ignored_hint_findings(side, "", workspace));
    }
  }
}

// Prices find a finding's instructions by the names that a report gives files.
void add_counted_findings(const Unit& unit, const std::vector<Variant>& variants,
                          const std::string& arch, const Workspace& workspace,
                          Observation& observation) {
  for (auto& finding : observation.findings) {
    finding.location.file = shown_path(finding.location.file);
    for (auto& related : finding.related) {
      related.location.file = shown_path(related.location.file);
    }
  }
  const workspace::Plan plan{
      .inputs = {.units = {unit}}, .variants = variants, .targets = {{0, arch}}};
  Report report{.kernels = observation.kernels, .findings = std::move(observation.findings)};
  const pipeline::CostRequest request{.invention = workspace::Invention::all,
                                      .slowdown_limit = workspace.config.max_slowdown};
  measure_costs(plan, request, workspace, report);
  observation.findings = std::move(report.findings);
}

bool has_same_cause(const Finding& finding, const Finding& original) {
  const auto* const slowdown = finding.values.get_if<findings::EstimatedSlowdown>();
  const auto* const first = original.values.get_if<findings::EstimatedSlowdown>();
  if (slowdown != nullptr && first != nullptr) {
    return slowdown->explaining_rule == first->explaining_rule &&
           (first->explaining_rule != Rule::none || slowdown->resource == first->resource);
  }
  return finding.cause == original.cause && finding.library == original.library;
}

// Most candidates lose the finding, and then the good variant need not be built.
bool may_have_finding(const Fault& fault, const Unit& unit, const Workspace& workspace) {
  const auto rule = fault.finding.rule;
  if (rule != Rule::local_memory && rule != Rule::param_copy && rule != Rule::register_spill) {
    return true;
  }
  const auto bad = evaluate(unit, fault.bad, {fault.arch}, pipeline::Stage::cubin, workspace);
  const auto has_stack = [](const binary::CubinKernel& kernel) {
    return kernel.facts.frame_bytes != 0 || kernel.facts.stack_bytes != 0;
  };
  return fault.finding.severity == Severity::note || std::ranges::any_of(bad.kernels(), has_stack);
}

}  // namespace

Observation observe(const Unit& unit, const std::vector<Variant>& variants, const Fault& sought,
                    const Workspace& workspace) {
  const Rule rule = sought.finding.rule;
  const auto& arch = sought.arch;
  Observation observation;
  const auto target = build_sides(unit, variants, sought, workspace, observation);
  add_portability(target, rule, workspace, observation);
  auto examined =
      examine(target, {.rules = rule != Rule::portability, .names = sought.wants_names}, workspace);
  observation.kernels = std::move(examined.kernels);
  append(observation.findings, std::move(examined.findings));
  if (sought.method == Method::counts) {
    add_counted_findings(unit, variants, arch, workspace, observation);
  }
  std::erase_if(observation.findings, [&](const Finding& each) { return each.rule != rule; });
  std::ranges::stable_sort(observation.findings, is_worse);
  return observation;
}

bool avoids(const Variant& variant, const Finding& finding, const Observation& observation) {
  if (const auto* const slowdown = finding.values.get_if<findings::EstimatedSlowdown>()) {
    return slowdown->reference == variant.name;
  }
  const auto is_its_own = [&](const Finding& other) {
    return other.variant == variant.name && other.kernel == finding.kernel &&
           other.severity >= finding.severity;
  };
  const auto has_kernel = [&](const KernelReport& kernel) {
    return (kernel.name == finding.kernel || finding.kernel.empty()) &&
           std::ranges::count(kernel.variants, variant.name, &VariantFacts::variant) > 0;
  };
  const bool is_paired = std::ranges::any_of(observation.kernels, has_kernel);
  return is_paired != (finding.rule == Rule::unpaired_kernel) &&
         std::ranges::none_of(observation.findings, is_its_own);
}

std::optional<Sighting> sight_by_rules(const Fault& fault, const Unit& unit, Likeness likeness,
                                       const Workspace& workspace) {
  assert(fault.method != Method::replay);
  if (!may_have_finding(fault, unit, workspace)) {
    return std::nullopt;
  }
  auto seen = observe(unit, {fault.good, fault.bad}, fault, workspace);
  const bool is_about_build = fault.finding.rule == Rule::portability;
  const bool needs_compat_header = !is_about_build && !seen.complaints.empty();
  const bool complains_alike =
      !is_about_build || seen.complaints[fault.bad.name] == fault.complaint;
  for (const auto& finding : seen.findings) {
    const bool is_like =
        likeness == Likeness::rule || (complains_alike && has_same_cause(finding, fault.finding));
    if (finding.variant == fault.bad.name && finding.severity >= fault.finding.severity &&
        is_like && avoids(fault.good, finding, seen)) {
      return Sighting{finding, needs_compat_header};
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::experiments::reduce
