#include "policy/directives.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/rules.h"
#include "golden/ratchet.h"
#include "policy/selection.h"
#include "project/directives.h"
#include "support/error.h"

namespace twinptx::policy {
namespace {

using project::Directive;
using project::parse_directives;

bool is_under(const Directive& directive, const std::string& variant, const Report& report) {
  const auto info = std::ranges::find(report.variants, variant, &VariantInfo::name);
  return compiler_matches(directive.compilers,
                          info == report.variants.end() ? VariantInfo{} : *info);
}

// The part of a report that lies in one file, by line.
struct FileContents {
  std::multimap<int, const KernelReport*> kernels;
  std::multimap<int, Finding*>
      findings;  // at their own lines, their related ones and their kernel's
  bool gave_code = true;
};

template <class Item>
std::vector<Item> covered_by(const Directive& directive, const std::multimap<int, Item>& by_line) {
  std::vector<Item> items;
  for (auto at = by_line.lower_bound(directive.first_line);
       at != by_line.end() && at->first <= directive.last_line; ++at) {
    items.push_back(at->second);
  }
  return items;
}

std::map<std::string, FileContents> contents_by_file(const Scope& scope, Report& report) {
  std::map<std::string, FileContents> files;
  std::map<Place, Location> heads;
  for (const auto& name : scope.files.with_code) {
    files[name];
  }
  for (const auto& kernel : report.kernels) {
    heads[{kernel.name, kernel.source, kernel.arch}] = kernel.location;
    files[kernel.location.file].kernels.emplace(kernel.location.line, &kernel);
  }
  for (auto& finding : report.findings) {
    std::vector places{finding.location, heads[{finding.kernel, finding.source, finding.arch}]};
    // Either end of a race may carry the waiver.
    if (analysis::find_rule(finding.rule)->is_run_time) {
      std::ranges::transform(finding.related, std::back_inserter(places), &Related::location);
    }
    for (const auto& [file, line] : places) {
      if (line > 0) {
        files[file].findings.emplace(line, &finding);
      }
    }
  }
  for (const auto& name : scope.files.headers) {
    files.try_emplace(name, FileContents{.gave_code = false});
  }
  return files;
}

// Returns whether it met a finding.
bool apply_source_waiver(const Directive& waiver, const FileContents& file, const Report& report) {
  bool is_used = false;
  for (auto* finding : covered_by(waiver, file.findings)) {
    if (finding->rule == waiver.rule && is_under(waiver, finding->variant, report)) {
      is_used = true;
      accept(*finding, "waived: " + waiver.reason);
    }
  }
  return is_used;
}

std::optional<std::int64_t> claimed_fact(const KernelFacts& facts, const std::string& name) {
  if (!facts.incomplete.empty()) {
    return std::nullopt;
  }
  if (name == "registers" || name == "occupancy_percent") {
    return name == "registers" ? facts.registers : facts.occupancy_percent;
  }
  const auto values = golden::golden_facts(facts, {});
  return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
}

Finding assertion_finding(Location location, std::string message) {
  return analysis::with_severity({.rule = "assertion",
                                  .location = std::move(location),
                                  .message = std::move(message),
                                  .hint = "change the kernel, or the comment"});
}

// What cannot be shown to hold does not hold.
void check_claims(const Directive& assertion, const Location& location, const KernelReport& kernel,
                  const VariantFacts& variant, std::vector<Finding>& added) {
  for (const auto& claim : assertion.claims) {
    const auto value = claimed_fact(variant.facts, claim.fact);
    if (!value || *value < claim.least || *value > claim.most) {
      auto& finding = added.emplace_back(assertion_finding(
          location, fmt::format("`{}` does not hold: {} is {}", claim.text, claim.fact,
                                value ? std::to_string(*value) : "unknown")));
      finding.kernel = kernel.name;
      finding.source = kernel.source;
      finding.arch = kernel.arch;
      finding.variant = variant.variant;
    }
  }
}

void apply_assertion(const Directive& assertion, const Location& location, const FileContents& file,
                     const Scope& scope, const Report& report, std::vector<Finding>& added) {
  const auto kernels = covered_by(assertion, file.kernels);
  for (const auto* kernel : kernels) {
    for (const auto& variant : kernel->variants) {
      if (is_under(assertion, variant.variant, report) && !is_of_base(variant.variant, scope)) {
        check_claims(assertion, location, *kernel, variant, added);
      }
    }
  }
  // A template in a header may be instantiated by a file that this run was not given.
  if (kernels.empty() && !report.shard && has_looked_for("assertion", scope, report)) {
    added.push_back(
        assertion_finding(location, "this assertion is about no kernel that was built"));
    added.back().severity = Severity::warning;
    added.back().hint = "put it directly above the definition of a __global__ function";
  }
}

}  // namespace

void apply_directives(const Scope& scope, Report& report) {
  std::vector<Finding> added;
  for (const auto& [name, file] : contents_by_file(scope, report)) {
    std::vector<Directive> directives;
    try {
      directives = is_file(name) ? parse_directives(read_text(name), name) : directives;
    } catch (const Error& error) {
      report.failures.push_back({.message = error.what(), .hint = error.hint()});
    }
    // Its functions are not used here, but an assertion on a declaration is never checked at all.
    std::erase_if(directives, [&](const Directive& directive) {
      return !file.gave_code && (directive.has_body || !directive.rule.empty());
    });
    for (const auto& directive : directives) {
      const auto is_named = [&](const VariantInfo& variant) {
        return compiler_matches(directive.compilers, variant);
      };
      if (directive.rule.empty()) {
        apply_assertion(directive, {name, directive.line}, file, scope, report, added);
      } else if (!apply_source_waiver(directive, file, report) && !report.shard &&
                 has_looked_for(directive.rule, scope, report) &&
                 std::ranges::any_of(report.variants, is_named)) {
        added.push_back(stale_waiver_finding(directive.rule, {name, directive.line}));
      }
    }
  }
  append(report.findings, added);
}

}  // namespace twinptx::policy
