#include "analysis/rules.h"

#include "analysis/rules/checks.h"

namespace twinptx::analysis {
namespace {

constexpr Evidence sass_only{.sass = true};
constexpr Evidence sass_and_names{.sass = true, .names = true};

constexpr Rule run_time_rule(std::string_view id, Severity severity) {
  return {.id = id, .severity = severity, .is_run_time = true};
}

constexpr Rule rule_table[] = {
    {"local-memory", Severity::error, check_local_memory, sass_and_names},
    {"param-copy", Severity::error, check_param_copy, sass_and_names},
    {"register-spill", Severity::error, check_register_spill, sass_and_names},
    {"narrow-access", Severity::warning, check_narrow_access, sass_only},
    {"generic-address", Severity::warning, check_generic_address, sass_only},
    {"lost-readonly", Severity::warning, check_lost_readonly, sass_only},
    {"fp64", Severity::warning, check_fp64},
    {"call", Severity::warning, check_call},
    {"slow-division", Severity::warning, check_slow_division},
    {"precision", Severity::warning, check_precision},
    {"occupancy", Severity::warning, check_occupancy},
    {"unpaired-kernel", Severity::warning},
    {"portability", Severity::warning},
    {"golden", Severity::error},
    {"expectation", Severity::error},
    {"budget", Severity::error},
    {"assertion", Severity::error},
    {"stale-waiver", Severity::warning},
    {"slowdown", Severity::error},
    run_time_rule("result-mismatch", Severity::error),
    run_time_rule("needs-gpu", Severity::warning),
    run_time_rule("data-race", Severity::error),
    run_time_rule("out-of-bounds", Severity::error),
    run_time_rule("misaligned", Severity::error),
    run_time_rule("deadlock", Severity::error),
    run_time_rule("collective-mask", Severity::error),
    run_time_rule("kernel-abort", Severity::error),
    run_time_rule("uninitialized-read", Severity::warning),
};

// Compilers blame one hazard on different lines, so an unnamed finding matches any of its rule.
bool is_same_hazard(const Finding& a, const Finding& b) {
  const bool shares_name =
      std::ranges::any_of(a.variables, [&](const auto& name) { return is_in(name, b.variables); });
  const bool both_stack = !a.slots.empty() && !b.slots.empty();
  return (a.rule == b.rule || both_stack) && b.library.empty() &&
         (a.location == b.location || shares_name || a.variables.empty() || b.variables.empty());
}

void add_avoiding_variants(Finding& finding, const Findings& all, const Subject& subject) {
  for (const auto& build : subject.builds) {
    const bool shares = std::ranges::any_of(all, [&](const Finding& other) {
      return other.variant == build.variant && other.severity != Severity::note &&
             is_same_hazard(finding, other);
    });
    if (!shares && finding.severity != Severity::note) {
      finding.avoided_by.push_back(build.variant);
    }
  }
}

Location kernel_head(const Build& build, const SourceFiles& sources) {
  auto head = build.location();
  if (const auto file = sources.find(head.file); file != sources.end()) {
    head.line = source::kernel_head(file->second, head.line).value_or(head.line);
  }
  return head;
}

void complete(Finding& finding, const Rule& rule, const Build& build, const Subject& subject) {
  finding.rule = rule.id;
  finding.variant = build.variant;
  finding.inferred = finding.inferred && !finding.variables.empty();
  if (is_library_kernel(build)) {
    const auto name = canonical_name(build.binary->symbol).name;
    const auto owner = contains(before(name, "<"), "::") ? before(name, "::") : "a system header";
    finding.library = finding.library.empty() ? owner : finding.library;
    finding.related = {{build.location(), "defined"}};
    finding.location = {};
  } else if (finding.location.line == 0) {
    finding.location = kernel_head(build, *subject.sources);
  }
  finding.severity =
      finding.library.empty() && finding.accepted.empty() ? rule.severity : Severity::note;
  finding.source_line = source_line(*subject.sources, finding.location);
}

}  // namespace

std::span<const Rule> all_rules() { return rule_table; }

Strings rule_ids() {
  Strings ids;
  for (const auto& rule : rule_table) {
    ids.emplace_back(rule.id);
  }
  return ids;
}

const Rule* find_rule(std::string_view id) {
  const auto* rule = std::ranges::find(rule_table, id, &Rule::id);
  return rule == std::end(rule_table) ? nullptr : rule;
}

Finding with_severity(Finding finding) {
  finding.severity = find_rule(finding.rule)->severity;
  return finding;
}

Findings run_rules(const Subject& subject) {
  Findings findings;
  for (const auto& build : subject.builds) {
    for (const auto& rule : rule_table) {
      for (auto& finding : rule.check == nullptr ? Findings{} : rule.check(build, subject)) {
        complete(finding, rule, build, subject);
        findings.push_back(std::move(finding));
      }
    }
  }
  for (auto& finding : findings) {
    add_avoiding_variants(finding, findings, subject);
  }
  return findings;
}

}  // namespace twinptx::analysis
