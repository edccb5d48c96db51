#include "pipeline/unoptimized.h"

#include "ptx/line_info.h"

namespace twinptx::pipeline {
namespace {

using findings::NoOptimization;

// clang declares threadIdx and its kin as variables, which any optimisation removes.
bool has_built_in_variable(const ptx::Module& module) {
  return std::ranges::any_of(module.variables, [](const ptx::Variable& variable) {
    return is_one_of(variable.name, {"threadIdx", "blockIdx", "blockDim", "gridDim"});
  });
}

bool is_unoptimized_code(const Evaluation& evaluation) {
  if (!evaluation.machine->log && evaluation.machine->cubin.is_unoptimized) {
    return true;
  }
  const auto& code = evaluation.ptx;
  return code != nullptr &&
         (ptx::is_debug_build(code->text) || has_built_in_variable(code->module));
}

std::optional<NoOptimization> missing_optimization(const Evaluation& evaluation) {
  const auto& job = evaluation.job;
  if (!evaluation.is_ready_made()) {
    return toolchain::missing_optimization(job.options, job.compiler.family);
  }
  if (is_unoptimized_code(evaluation)) {
    return NoOptimization::ready_made;
  }
  // Of the options, only those for ptxas touch ready-made code.
  return toolchain::missing_optimization(job.options, toolchain::Family::nvcc);
}

// Of the build that a rule's finding is in, or else of all those that it was held against.
std::optional<NoOptimization> reason_behind(const Finding& finding,
                                            const UnoptimizedBuilds& builds) {
  const auto& rule = rule_info(finding.rule);
  if (rule.origin != RuleOrigin::checked) {
    return std::nullopt;
  }
  const auto build_of = [&](const std::string& variant) {
    return builds.find({finding.source, variant, finding.arch});
  };
  if (const auto own = build_of(finding.variant); own != builds.end()) {
    return own->second;
  }
  const auto& rivals = finding.avoided_by;
  const auto is_unoptimized = [&](const std::string& rival) {
    return build_of(rival) != builds.end();
  };
  const bool is_relative = rule.needs_rival_code || finding.rule == Rule::occupancy;
  if (is_relative && !rivals.empty() && std::ranges::all_of(rivals, is_unoptimized)) {
    return build_of(rivals.front())->second;
  }
  return std::nullopt;
}

}  // namespace

UnoptimizedBuilds unoptimized_builds(const EvaluatedTarget& target) {
  UnoptimizedBuilds builds;
  for (const auto& side : target.sides) {
    if (const auto reason = missing_optimization(side); reason && !side.kernels().empty()) {
      builds[{unit_name(*target.unit), side.variant.name, target.arch}] = *reason;
    }
  }
  return builds;
}

std::vector<Finding> unoptimized_findings(const UnoptimizedBuilds& builds) {
  std::map<NoOptimization, findings::UnoptimizedBuild> by_reason;
  for (const auto& [build, reason] : builds) {
    const auto& [source, variant, arch] = build;
    auto& values = by_reason[reason];
    values.reason = reason;
    add_unique(values.variants, variant);
    if (values.sources.empty() || values.sources.back() != source) {
      values.sources.push_back(source);
    }
  }
  std::vector<Finding> findings;
  findings.reserve(by_reason.size());
  for (const auto& [reason, values] : by_reason) {
    const auto variant = values.variants.size() == 1 ? values.variants[0] : "";
    findings.push_back(
        make_finding({.rule = Rule::unoptimized_build, .variant = variant, .values = values}));
  }
  return findings;
}

void fold_unoptimized(const UnoptimizedBuilds& builds, Report& report) {
  if (builds.empty()) {
    return;
  }
  std::vector<Finding> kept;
  std::map<NoOptimization, Finding> standing_in;
  for (auto& finding : report.findings) {
    const auto* values = finding.values.get_if<findings::UnoptimizedBuild>();
    if (values != nullptr && finding.severity != Severity::note) {
      standing_in.emplace(values->reason, finding);
    } else {
      kept.push_back(std::move(finding));
    }
  }
  std::erase_if(kept, [&](const Finding& finding) {
    const auto reason = reason_behind(finding, builds);
    if (!reason || !standing_in.contains(*reason)) {
      return false;
    }
    auto& summary = standing_in.at(*reason);
    summary.severity = std::max(summary.severity, finding.severity);
    ++summary.values.get_if<findings::UnoptimizedBuild>()->folded_findings;
    return true;
  });
  report.findings.clear();
  for (auto& [reason, summary] : standing_in) {
    write_sentences(summary);
    report.findings.push_back(std::move(summary));
  }
  append(report.findings, std::move(kept));
  std::ranges::stable_sort(report.findings, is_worse);
}

}  // namespace twinptx::pipeline
