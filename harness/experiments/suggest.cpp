#include "experiments/suggest.h"

#include <algorithm>
#include <array>

#include "experiments/compilers.h"
#include "support/error.h"
#include "support/shell_words.h"

namespace twinptx::experiments {
namespace {

using pipeline::EvaluatedTarget;
using pipeline::Examined;
using toolchain::Family;
using workspace::Variant;
using workspace::Workspace;

struct FlagRemedy {
  Family spelling;
  std::string_view flags;
  std::vector<Rule> rules;  // that it might cure
  bool for_all = false;     // it helps only if every variant gets it
  bool translates = false;  // so that the other compiler can take it too
};

const std::array<FlagRemedy, 5> flag_remedies{{
    {Family::clang,
     "-mllvm -unroll-threshold=3000",
     {Rule::local_memory, Rule::param_copy, Rule::narrow_access}},
    {Family::clang,
     "-fgpu-inline-threshold=100000",
     {Rule::call, Rule::local_memory, Rule::param_copy, Rule::generic_address,
      Rule::lost_readonly}},
    {Family::clang, "-mllvm -nvvm-reflect-add=__CUDA_PREC_SQRT=1", {Rule::precision}},
    {Family::nvcc, "-fmad=false", {Rule::precision}, true, true},
    {Family::nvcc, "-maxrregcount=255", {Rule::register_spill}, false, true},
}};

// The target's variants with one change.
struct Trial {
  std::size_t side = 0;  // whose findings it is meant to cure
  std::string label;
  std::vector<std::optional<Variant>> variants;  // by side; nothing where it stays the same
  std::optional<Examined> outcome;
};

bool is_curable(const Finding& finding, const std::string& variant) {
  return finding.variant == variant && finding.severity != Severity::note &&
         rule_info(finding.rule).origin == RuleOrigin::checked;
}

Trial flag_trial(const FlagRemedy& remedy, std::size_t side, const EvaluatedTarget& target) {
  Trial trial{side, std::string(remedy.flags) + (remedy.for_all ? " for every variant" : "")};
  const auto flags = toolchain::parse_flags(split_command(remedy.flags), remedy.spelling, "/");
  trial.variants.resize(target.sides.size());
  for (std::size_t at = 0; at < target.sides.size(); ++at) {
    if (at == side || remedy.for_all) {
      append(trial.variants[at].emplace(target.sides[at].variant).flags, flags);
    }
  }
  return trial;
}

Trial compiler_trial(const toolchain::Compiler& compiler, std::size_t side,
                     const EvaluatedTarget& target) {
  Trial trial{side, fmt::format("{} {}", name_of(compiler.family), compiler.version.major)};
  if (compiler.family == Family::nvcc) {
    trial.label += fmt::format(".{}", compiler.version.minor);
  }
  trial.variants.resize(target.sides.size());
  trial.variants[side].emplace(target.sides[side].variant).compiler = compiler;
  return trial;
}

void add_trials(std::size_t side, const EvaluatedTarget& target,
                const std::vector<toolchain::Compiler>& compilers, const Examined& examined,
                std::vector<Trial>& trials) {
  const auto& variant = target.sides[side].variant;
  std::vector<Rule> rules;
  for (const auto& finding : examined.findings) {
    if (is_curable(finding, variant.name) && !variant.base) {
      add_unique(rules, static_cast<Rule>(finding.rule));
    }
  }
  for (const auto& remedy : flag_remedies) {
    const auto might_cure = [&](Rule rule) { return is_in(rule, remedy.rules); };
    if ((remedy.translates || remedy.spelling == variant.compiler.family) &&
        std::ranges::any_of(rules, might_cure)) {
      trials.push_back(flag_trial(remedy, side, target));
    }
  }
  for (const auto& compiler : compilers) {
    if (!rules.empty() && compiler.family == variant.compiler.family &&
        compiler.label() != variant.compiler.label()) {
      trials.push_back(compiler_trial(compiler, side, target));
    }
  }
}

// A remedy that does not build did not work.
std::optional<Examined> run_trial(const Trial& trial, EvaluatedTarget target,
                                  const Workspace& workspace) {
  try {
    for (std::size_t side = 0; side < trial.variants.size(); ++side) {
      if (const auto& variant = trial.variants[side]) {
        target.sides[side] =
            evaluate(*target.unit, *variant, {target.arch}, pipeline::Stage::cubin, workspace);
      }
    }
    return examine(target, {.names = false}, workspace);
  } catch (const Error&) {
    return std::nullopt;
  }
}

const KernelFacts* facts_behind(const Finding& finding, const Examined& examined) {
  const auto kernel =
      std::ranges::lower_bound(examined.kernels, finding.kernel, {}, &KernelReport::name);
  if (kernel == examined.kernels.end() || kernel->name != finding.kernel) {
    return nullptr;
  }
  const auto variant = std::ranges::find(kernel->variants, finding.variant, &VariantFacts::variant);
  return variant == kernel->variants.end() ? nullptr : &variant->facts;
}

// Local memory that only went from one rule to another is not cured, nor is a difference that only
// went to the other variant.
bool persists(const Finding& finding, const Examined& outcome) {
  const auto is_stack = [](const Finding& f) { return rule_info(f.rule).wants.names; };
  return std::ranges::any_of(outcome.findings, [&](const Finding& other) {
    const bool same_kind = other.rule == finding.rule || (is_stack(other) && is_stack(finding));
    const bool same_place = finding.rule != Rule::precision || other.cause == finding.cause;
    return other.kernel == finding.kernel && other.severity != Severity::note && same_kind &&
           same_place && (other.variant == finding.variant || finding.rule == Rule::precision);
  });
}

void add_remedy(const Trial& trial, const Examined& examined, Finding& finding) {
  if (!trial.outcome) {
    return;
  }
  const auto* facts = facts_behind(finding, *trial.outcome);
  if (facts == nullptr || !facts->incomplete.empty() || persists(finding, *trial.outcome)) {
    return;
  }
  const auto figures = changed_figures(*facts_behind(finding, examined), *facts);
  // For local memory, the figures say that it is gone.
  Strings effects;
  if (finding.slots.empty() || figures.empty()) {
    effects.emplace_back("this finding is gone");
  }
  if (!figures.empty()) {
    effects.push_back(figures);
  }
  finding.remedies.push_back(fmt::format("{}: {}", trial.label, join(effects, "; ")));
}

}  // namespace

std::string changed_figures(const KernelFacts& old_facts, const KernelFacts& new_facts) {
  Strings changes;
  for (const auto fact : {Fact::frame_bytes, Fact::spill_store_bytes, Fact::registers}) {
    const auto old_value = fact_value(old_facts, fact);
    const auto new_value = fact_value(new_facts, fact);
    if (old_value && new_value && old_value != new_value) {
      changes.push_back(fmt::format("{} {} to {}", fact_info(fact).label, *old_value, *new_value));
    }
  }
  return join(changes, ", ");
}

Suggester::Suggester(const Workspace& workspace) : workspace_(workspace) {
  if (workspace.request.suggest) {
    compilers_ = working_compilers(*workspace.runner);
  }
}

void Suggester::add_remedies(const EvaluatedTarget& target, Examined& examined) const {
  if (!workspace_.request.suggest || !target.unit->is_source()) {
    return;
  }
  std::vector<Trial> trials;
  for (std::size_t side = 0; side < target.sides.size(); ++side) {
    add_trials(side, target, compilers_, examined, trials);
  }
  workspace_.pool().parallel_for(trials.size(), [&](std::size_t at) {
    trials[at].outcome = run_trial(trials[at], target, workspace_);
  });
  for (const auto& trial : trials) {
    for (auto& finding : examined.findings) {
      if (is_curable(finding, target.sides[trial.side].variant.name)) {
        add_remedy(trial, examined, finding);
      }
    }
  }
}

void Suggester::add_summary(Report& report) const {
  if (!workspace_.request.suggest) {
    return;
  }
  const auto tried = std::ranges::count_if(
      report.findings, [](const Finding& finding) { return is_curable(finding, finding.variant); });
  const auto cured = std::ranges::count_if(
      report.findings, [](const Finding& finding) { return !finding.remedies.empty(); });
  if (tried == 0) {
    report.remarks.emplace_back("--suggest had no finding to work on.");
  } else {
    report.remarks.push_back(
        fmt::format("--suggest found a flag or an installed compiler that cures {} of {}.", cured,
                    count_of(tried, "finding")));
  }
}

}  // namespace twinptx::experiments
