#include "project/remedies.h"

#include <algorithm>
#include <array>

#include "analysis/rules.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/shell_words.h"

namespace twinptx::project {
namespace {

using toolchain::Family;

struct FlagRemedy {
  Family spelling;
  std::string_view flags;
  std::string_view rules;   // that it might cure
  bool for_all = false;     // it helps only if every variant gets it
  bool translates = false;  // so that the other compiler can take it too
};

constexpr std::array<FlagRemedy, 5> flag_remedies{{
    {Family::clang, "-mllvm -unroll-threshold=3000", "local-memory param-copy narrow-access"},
    {Family::clang, "-fgpu-inline-threshold=100000",
     "call local-memory param-copy generic-address lost-readonly"},
    {Family::clang, "-mllvm -nvvm-reflect-add=__CUDA_PREC_SQRT=1", "precision"},
    {Family::nvcc, "-fmad=false", "precision", true, true},
    {Family::nvcc, "-maxrregcount=255", "register-spill", false, true},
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
         analysis::find_rule(finding.rule)->check != nullptr;
}

Trial flag_trial(const FlagRemedy& remedy, std::size_t side, const Built& built) {
  Trial trial{side, std::string(remedy.flags) + (remedy.for_all ? " for every variant" : "")};
  const auto flags = toolchain::parse_flags(split_command(remedy.flags), remedy.spelling, "/");
  trial.variants.resize(built.compilations.size());
  for (std::size_t at = 0; at < built.compilations.size(); ++at) {
    if (at == side || remedy.for_all) {
      append(trial.variants[at].emplace(built.compilations[at]->variant).own_flags, flags);
    }
  }
  return trial;
}

Trial compiler_trial(const toolchain::Compiler& compiler, std::size_t side, const Built& built) {
  const auto& version = compiler.version;
  Trial trial{side, compiler.family == Family::clang
                        ? fmt::format("clang {}", version.major)
                        : fmt::format("nvcc {}.{}", version.major, version.minor)};
  trial.variants.resize(built.compilations.size());
  trial.variants[side].emplace(built.compilations[side]->variant).compiler = compiler;
  return trial;
}

void add_trials(std::size_t side, const Built& built,
                const std::vector<toolchain::Compiler>& compilers, const Examined& examined,
                std::vector<Trial>& trials) {
  const auto& variant = built.compilations[side]->variant;
  Strings rules;
  for (const auto& finding : examined.findings) {
    if (is_curable(finding, variant.name) && !variant.base) {
      add_unique(rules, finding.rule);
    }
  }
  for (const auto& remedy : flag_remedies) {
    const auto might_cure = [&](const std::string& rule) {
      return is_in(rule, split(remedy.rules, ' '));
    };
    if ((remedy.translates || remedy.spelling == variant.compiler.family) &&
        std::ranges::any_of(rules, might_cure)) {
      trials.push_back(flag_trial(remedy, side, built));
    }
  }
  for (const auto& compiler : compilers) {
    if (!rules.empty() && compiler.family == variant.compiler.family &&
        compiler.label() != variant.compiler.label()) {
      trials.push_back(compiler_trial(compiler, side, built));
    }
  }
}

// A remedy that does not build did not work.
std::optional<Examined> run_trial(const Trial& trial, Built built, Session& session) {
  try {
    for (std::size_t side = 0; side < trial.variants.size(); ++side) {
      if (const auto& variant = trial.variants[side]) {
        built.compilations[side] = compile_source(*built.unit, *variant, built.arch, session);
        ensure_cubin(*built.compilations[side], session);
      }
    }
    return examine(built, {.names = false}, session);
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
  const auto is_stack = [](const Finding& f) { return analysis::find_rule(f.rule)->wants.names; };
  return std::ranges::any_of(outcome.findings, [&](const Finding& other) {
    const bool same_kind = other.rule == finding.rule || (is_stack(other) && is_stack(finding));
    const bool same_place = finding.rule != "precision" || other.cause == finding.cause;
    return other.kernel == finding.kernel && other.severity != Severity::note && same_kind &&
           same_place && (other.variant == finding.variant || finding.rule == "precision");
  });
}

// "frame 192 to 0, registers 40 to 64"
std::string changed_figures(const KernelFacts& old_facts, const KernelFacts& new_facts) {
  Strings changes;
  for (const auto& [name, figure] : {std::pair("frame", &KernelFacts::frame_bytes),
                                     std::pair("spills", &KernelFacts::spill_store_bytes),
                                     std::pair("registers", &KernelFacts::registers)}) {
    if (old_facts.*figure && new_facts.*figure && old_facts.*figure != new_facts.*figure) {
      changes.push_back(
          fmt::format("{} {} to {}", name, *(old_facts.*figure), *(new_facts.*figure)));
    }
  }
  return join(changes, ", ");
}

void add_remedy(const Trial& trial, const Examined& examined, Finding& finding) {
  const auto* facts = trial.outcome ? facts_behind(finding, *trial.outcome) : nullptr;
  if (facts == nullptr || !facts->incomplete.empty() || persists(finding, *trial.outcome)) {
    return;
  }
  const auto figures = changed_figures(*facts_behind(finding, examined), *facts);
  const auto* gone = finding.slots.empty() || figures.empty() ? "this finding is gone" : "";
  finding.remedies.push_back(fmt::format("{}: {}{}{}", trial.label, gone,
                                         *gone == '\0' || figures.empty() ? "" : "; ", figures));
}

}  // namespace

std::vector<toolchain::Compiler> spare_compilers(toolchain::Runner& runner) {
  std::map<std::string, toolchain::Compiler> by_label;
  for (const auto family : {Family::nvcc, Family::clang}) {
    for (const auto& compiler : toolchain::installed_compilers(family, runner)) {
      try {
        by_label.emplace(compiler.label(), family == Family::nvcc
                                               ? compiler
                                               : toolchain::with_toolkit(compiler, "", runner));
      } catch (const Error&) {
        continue;  // too old for every toolkit here
      }
    }
  }
  std::vector<toolchain::Compiler> compilers;
  compilers.reserve(by_label.size());
  for (const auto& [label, compiler] : by_label) {
    compilers.push_back(compiler);
  }
  return compilers;
}

std::string remedies_summary(const std::vector<Finding>& findings) {
  std::int64_t tried = 0;
  std::int64_t cured = 0;
  for (const auto& finding : findings) {
    tried += is_curable(finding, finding.variant) ? 1 : 0;
    cured += finding.remedies.empty() ? 0 : 1;
  }
  return tried == 0
             ? "--suggest had no finding to work on."
             : fmt::format("--suggest found a flag or an installed compiler that cures {} of {}.",
                           cured, count_of(tried, "finding"));
}

void try_remedies(const Built& built, const std::vector<toolchain::Compiler>& compilers,
                  Examined& examined, Session& session) {
  std::vector<Trial> trials;
  for (std::size_t side = 0; built.unit->is_source() && side < built.compilations.size(); ++side) {
    add_trials(side, built, compilers, examined, trials);
  }
  parallel_for(trials.size(), session.runner.jobs(),
               [&](std::size_t at) { trials[at].outcome = run_trial(trials[at], built, session); });
  for (const auto& trial : trials) {
    for (auto& finding : examined.findings) {
      if (is_curable(finding, built.compilations[trial.side]->variant.name)) {
        add_remedy(trial, examined, finding);
      }
    }
  }
}

}  // namespace twinptx::project
