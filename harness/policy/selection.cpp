#include "policy/selection.h"

#include <algorithm>

#include "model/unit_label.h"
#include "support/error.h"

namespace twinptx::policy {
namespace {

bool any_glob_matches(const Strings& globs, const std::string& text) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const auto& glob) { return glob_matches(glob, text); });
}

// A `*` runs over slashes already, so all that `**/` adds is that it may stand for no folder.
bool path_glob_matches(const std::string& glob, const std::string& path) {
  constexpr std::string_view any_folders = "**/";
  const auto at = glob.find(any_folders);
  if (at == std::string::npos) {
    return glob_matches(glob, path);
  }
  const auto head = glob.substr(0, at);
  const auto rest = glob.substr(at + any_folders.size());
  return path_glob_matches(head + rest, path) || path_glob_matches(head + "*/" + rest, path);
}

bool source_matches(const Strings& globs, const std::string& source, const Scope& scope) {
  const auto alias = scope.files.aliases.find(source);
  return path_matches(globs, source, scope.config_file) ||
         path_matches(globs, without_unit_label(source), scope.config_file) ||
         (alias != scope.files.aliases.end() &&
          path_matches(globs, alias->second, scope.config_file));
}

}  // namespace

bool path_matches(const Strings& globs, const std::string& source, const fs::path& config_file) {
  const auto path =
      fs::absolute(source).lexically_normal().lexically_relative(config_file.parent_path());
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    const auto normal = fs::path(glob).lexically_normal();
    return path_glob_matches(normal, path) || path_glob_matches(normal / "*", path);
  });
}

Place place_of(const Finding& finding) {
  return {finding.kernel, finding.source, finding.arch, finding.variant};
}

FindingsByPlace findings_by_place(std::vector<Finding>& findings) {
  FindingsByPlace by_place;
  for (auto& finding : findings) {
    by_place[place_of(finding)].push_back(&finding);
  }
  return by_place;
}

bool is_of_base(const std::string& variant, const Scope& scope) {
  return !scope.base.empty() && variant.ends_with("@" + scope.base);
}

bool is_built_by(const Strings& compilers, const std::string& variant, const Report& report) {
  const auto info = std::ranges::find(report.variants, variant, &VariantInfo::name);
  return compiler_matches(compilers, info == report.variants.end() ? VariantInfo{} : *info);
}

bool has_compiler(const Strings& compilers, const Report& report) {
  return std::ranges::any_of(report.variants, [&](const VariantInfo& variant) {
    return compiler_matches(compilers, variant);
  });
}

bool selects(const Selector& selector, const Place& place, const Scope& scope,
             const Report& report) {
  return any_glob_matches(selector.archs, place.arch) &&
         any_glob_matches(selector.variants, place.variant) &&
         kernel_matches(selector.kernels, place.kernel) &&
         is_built_by(selector.compilers, place.variant, report) &&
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

Location entry_location(const Selector& entry, const Scope& scope) {
  return {shown_path(scope.config_file), entry.line};
}

Finding finding_at(Rule rule, const Place& place, Location location, FindingValues values,
                   Cause cause) {
  return make_finding({.rule = rule,
                       .kernel = place.kernel,
                       .source = place.source,
                       .arch = place.arch,
                       .variant = place.variant,
                       .location = std::move(location),
                       .cause = cause,
                       .values = std::move(values)});
}

bool has_looked_for(Rule rule, const Scope& scope, const Report& report) {
  const bool saw_all_code = !report.kernels.empty() && report.failures.empty() &&
                            scope.has_all_kernels && scope.ran_rules;
  if (rule == Rule::golden) {
    return saw_all_code && report.command == Subcommand::check;
  }
  const bool shows_in_code = rule_info(rule).origin != RuleOrigin::run_time &&
                             rule_info(rule).origin != RuleOrigin::counted &&
                             rule != Rule::stale_waiver;
  return saw_all_code && shows_in_code;
}

void add_unmatched(Finding finding, Report& report) {
  auto& list = report.shard ? report.shard->unmatched : report.findings;
  list.push_back(std::move(finding));
}

}  // namespace twinptx::policy
