#include "pipeline/portability.h"

#include <algorithm>
#include <array>

#include "model/findings/builds.h"
#include "pipeline/programs/link.h"
#include "toolchain/diagnostics.h"
#include "toolchain/nvcc_macros.h"

namespace twinptx::pipeline {
namespace {

using findings::PortabilityGap;

// What in clang's message gives a gap away. The first that matches counts.
constexpr std::array<std::pair<std::string_view, PortabilityGap>, 10> signs_of_gaps{{
    {"'__ld", PortabilityGap::cache_hints},
    {"'__st", PortabilityGap::cache_hints},
    {"'__CUDA", PortabilityGap::macros},
    {"'__", PortabilityGap::builtins},
    {"has no definition", PortabilityGap::builtins},
    {"'atomic", PortabilityGap::builtins},
    {"cluster", PortabilityGap::cluster_groups},
    {"'omp.h'", PortabilityGap::openmp_header},
    {"'register'", PortabilityGap::register_keyword},
    {"narrow", PortabilityGap::narrowing},
}};

// A branch that was not meant for clang may hold any error, so macros explain what nothing else
// does.
PortabilityGap gap_behind(std::string_view clang_error, bool needed_macros) {
  for (const auto& [sign, gap] : signs_of_gaps) {
    if (contains(clang_error, sign)) {
      return gap;
    }
  }
  return needed_macros ? PortabilityGap::macros : PortabilityGap::host_declarations;
}

Finding code_finding(const Evaluation& evaluation, const std::string& source) {
  constexpr std::size_t most_shown = 6;
  findings::NeedsCompatibilityHeader values{.macros = evaluation.compiled.portability.macros};
  Location location;
  for (const auto line : split_lines(evaluation.compiled.portability.errors)) {
    const auto error = before(after(line, " error: "), "; did you mean");
    if (error.empty() || error.starts_with("too many errors")) {
      continue;
    }
    if (const auto placed = toolchain::parse_diagnostics(line);
        values.errors.empty() && !placed.empty()) {
      location = placed[0].location;
    }
    if (values.errors.size() < most_shown) {
      add_unique(values.errors, error);
    }
    add_unique(values.gaps, gap_behind(error, !values.macros.empty()));
  }
  if (!values.macros.empty()) {
    add_unique(values.gaps, PortabilityGap::macros);
  }
  return make_finding({.rule = Rule::portability,
                       .source = source,
                       .variant = evaluation.variant.name,
                       .location = location,
                       .cause = Cause::compatibility_header,
                       .values = std::move(values)});
}

Finding flags_finding(const Evaluation& evaluation) {
  findings::UntranslatedFlags values{evaluation.job.compiler.label()};
  for (const auto& flag : evaluation.job.options.untranslated) {
    add_unique(values.flags, flag);
  }
  return make_finding({.rule = Rule::portability,
                       .variant = evaluation.variant.name,
                       .cause = Cause::untranslated_flag,
                       .values = std::move(values)});
}

}  // namespace

std::vector<Finding> portability_findings(const Evaluation& evaluation, const std::string& source) {
  std::vector<Finding> findings;
  if (!evaluation.compiled.portability.errors.empty()) {
    findings.push_back(code_finding(evaluation, source));
  }
  if (!evaluation.job.options.untranslated.empty()) {
    findings.push_back(flags_finding(evaluation));
  }
  return findings;
}

std::vector<Finding> version_macro_findings(const Plan& plan, const Workspace& workspace) {
  const auto is_nvcc = [](const Variant& variant) {
    return variant.compiler.family == toolchain::Family::nvcc;
  };
  if (std::ranges::none_of(plan.variants, is_nvcc)) {
    return {};
  }
  const auto archs = planned_architectures(plan);
  std::vector<Finding> findings;
  for (const auto& unit : plan.inputs.units) {
    for (const auto& variant : plan.variants) {
      const auto built = evaluate(unit, variant, archs, Stage::object, workspace);
      const auto names = toolchain::undefined_version_macros(built.job, built.compiled);
      if (!names.empty()) {
        findings.push_back(make_finding({.rule = Rule::portability,
                                         .source = unit_name(unit),
                                         .variant = variant.name,
                                         .values = findings::UndefinedVersionMacros{names}}));
      }
    }
  }
  return findings;
}

}  // namespace twinptx::pipeline
