#include "policy/selection.h"

#include <algorithm>

#include "analysis/rules.h"
#include "support/error.h"

namespace twinptx::policy {
namespace {

bool any_glob_matches(const Strings& globs, const std::string& text) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const auto& glob) { return glob_matches(glob, text); });
}

// A folder stands for all that is in it.
bool source_matches(const Strings& globs, const std::string& source, const Scope& scope) {
  const auto path =
      fs::absolute(source).lexically_normal().lexically_relative(scope.config_file.parent_path());
  return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
           const auto normal = fs::path(glob).lexically_normal();
           return glob_matches(normal, path) || glob_matches(normal / "*", path);
         });
}

}  // namespace

Place place_of(const Finding& finding) {
  return {finding.kernel, finding.source, finding.arch, finding.variant};
}

bool is_of_base(const std::string& variant, const Scope& scope) {
  return !scope.base.empty() && variant.ends_with("@" + scope.base);
}

bool selects(const Selector& selector, const Place& place, const Scope& scope,
             const Report& report) {
  const auto variant = std::ranges::find(report.variants, place.variant, &VariantInfo::name);
  return any_glob_matches(selector.archs, place.arch) &&
         any_glob_matches(selector.variants, place.variant) &&
         kernel_matches(selector.kernels, place.kernel) &&
         compiler_matches(selector.compilers,
                          variant == report.variants.end() ? VariantInfo{} : *variant) &&
         (selector.sources.empty() ||
          (!place.source.empty() && source_matches(selector.sources, place.source, scope)));
}

bool is_in_run(const Selector& selector, const Scope& scope, const Report& report) {
  const Selector builds{{}, {}, selector.variants, selector.compilers, selector.archs};
  return std::ranges::any_of(report.kernels, [&](const KernelReport& kernel) {
    return std::ranges::any_of(kernel.variants, [&](const VariantFacts& each) {
      return selects(builds, {.arch = kernel.arch, .variant = each.variant}, scope, report);
    });
  });
}

Finding config_finding(std::string rule, const Place& place, const Selector& entry,
                       const Scope& scope) {
  return analysis::with_severity({.rule = std::move(rule),
                                  .kernel = place.kernel,
                                  .source = place.source,
                                  .arch = place.arch,
                                  .variant = place.variant,
                                  .location = {shown_path(scope.config_file), entry.line}});
}

bool has_looked_for(const std::string& rule, const Scope& scope, const Report& report) {
  return !report.kernels.empty() && report.failures.empty() && scope.has_all_kernels &&
         scope.ran_rules && !analysis::find_rule(rule)->is_run_time &&
         !is_one_of(rule, {"slowdown", "stale-waiver"}) &&
         (rule != "golden" || report.command == "check");
}

Finding stale_waiver_finding(const std::string& rule, Location location) {
  return analysis::with_severity({.rule = "stale-waiver",
                                  .location = std::move(location),
                                  .message = fmt::format("this waiver meets no `{}` finding", rule),
                                  .hint = "remove it, or name the compilers that need it"});
}

void add_unmatched(Finding finding, Report& report) {
  auto& list = report.shard ? report.shard->unmatched : report.findings;
  list.push_back(std::move(finding));
}

}  // namespace twinptx::policy
