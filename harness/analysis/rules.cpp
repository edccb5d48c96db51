#include "analysis/rules.h"

#include <cassert>

#include "analysis/rules/checks.h"
#include "model/symbol_name.h"

namespace twinptx::analysis {
namespace {

Findings call_check(Rule rule, const Build& build, const Subject& subject) {
  switch (rule) {
#define TWINPTX_CHECKED_RULE(name, ...) \
  case Rule::name:                      \
    return check_##name(build, subject);
#include "model/rules.def"
    default:
      assert(false && "the rule is raised elsewhere");
      return {};
  }
}

// Compilers blame one hazard on different lines, so an unnamed finding matches any of its rule.
bool is_same_hazard(const Finding& a, const Finding& b) {
  const bool both_on_stack = !a.slots.empty() && !b.slots.empty();
  if ((a.rule != b.rule && !both_on_stack) || !b.library.empty()) {
    return false;
  }
  const bool shares_name =
      std::ranges::any_of(a.variables, [&](const auto& name) { return is_in(name, b.variables); });
  return a.location == b.location || shares_name || a.variables.empty() || b.variables.empty();
}

void add_avoiding_variants(Finding& finding, const Findings& all, const Subject& subject) {
  for (const auto& build : subject.builds) {
    const bool has_it = std::ranges::any_of(all, [&](const Finding& other) {
      return other.variant == build.variant && other.severity != Severity::note &&
             is_same_hazard(finding, other);
    });
    if (!has_it) {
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

// Its outermost namespace, such as "cub".
std::string library_of_kernel(const Build& build) {
  const auto name = canonical_name(build.binary->symbol).name;
  if (!contains(before(name, "<"), "::")) {
    return "a system header";
  }
  return std::string(before(name, "::"));
}

// The user cannot change a library's kernel, so what is found in one is a note with no line.
void place_in_source(Finding& finding, const Build& build, const SourceFiles& sources) {
  if (is_library_kernel(build)) {
    if (finding.library.empty()) {
      finding.library = library_of_kernel(build);
    }
    finding.severity = Severity::note;
    finding.related = {{build.location(), "defined"}};
    finding.location = {};
  } else if (finding.location.line == 0) {
    finding.location = kernel_head(build, sources);
  }
  finding.source_line = source_line(sources, finding.location);
}

}  // namespace

Findings run_rule(Rule rule, const Build& build, const Subject& subject) {
  auto findings = call_check(rule, build, subject);
  for (auto& finding : findings) {
    const bool is_excused = !finding.library.empty() || !finding.accepted.empty();
    finding.rule = rule;
    finding.severity = is_excused ? Severity::note : rule_info(rule).severity;
    finding.variant = build.variant;
    finding.inferred = finding.inferred && !finding.variables.empty();
    write_sentences(finding);
  }
  return findings;
}

Findings run_rules(const Subject& subject) {
  assert(subject.sources != nullptr);
  Findings findings;
  for (const auto& build : subject.builds) {
    for (const auto& info : rule_table()) {
      if (info.origin != RuleOrigin::checked) {
        continue;
      }
      for (auto& finding : run_rule(info.rule, build, subject)) {
        place_in_source(finding, build, *subject.sources);
        findings.push_back(std::move(finding));
      }
    }
  }
  for (auto& finding : findings) {
    if (finding.severity != Severity::note) {
      add_avoiding_variants(finding, findings, subject);
    }
  }
  return findings;
}

}  // namespace twinptx::analysis
