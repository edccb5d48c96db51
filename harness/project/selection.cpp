#include "project/selection.h"

#include <algorithm>

#include "analysis/rules.h"
#include "project/pairing.h"
#include "project/shown_path.h"
#include "support/error.h"

namespace twinptx::project {
namespace {

bool any_glob_matches(const Strings& globs, const std::string& text) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const auto& glob) { return glob_matches(glob, text); });
}

// A folder stands for all that is in it.
bool source_matches(const Strings& globs, const std::string& source, const Config& config) {
  const auto path = fs::absolute(source).lexically_normal().lexically_relative(config.folder());
  return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
           const auto normal = fs::path(glob).lexically_normal();
           return glob_matches(normal, path) || glob_matches(normal / "*", path);
         });
}

}  // namespace

Strings real_architectures(const Strings& names) {
  Strings archs;
  for (const auto& name : names) {
    const auto number = name.starts_with("compute_") ? after(name, "_") : name;
    add_unique(archs, leading_integer(number) ? fmt::format("sm_{}", number) : name);
  }
  return archs;
}

Place place_of(const Finding& finding) {
  return {finding.kernel, finding.source, finding.arch, finding.variant};
}

bool is_of_base(const std::string& variant, const Request& request) {
  return !request.base.empty() && variant.ends_with("@" + request.base);
}

bool compiler_matches(const Strings& globs, const VariantInfo& variant) {
  const auto label = fmt::format("{}-{}", variant.compiler, variant.version);
  return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
           return glob_matches(glob, label) || glob_matches(glob + "[-.]*", label);
         });
}

void require_known_compilers(const Strings& globs) {
  for (const auto& glob : globs) {
    const auto family = before(glob, "-");
    if (!is_one_of(family, {"nvcc", "clang"}) && family.find_first_of("*?[") == std::string::npos) {
      throw Error("`{}` names no compiler", glob).hint("write nvcc, clang, clang-22 or nvcc-13.0");
    }
  }
}

bool selects(const Selector& selector, const Place& place, const Config& config,
             const Report& report) {
  const auto variant = std::ranges::find(report.variants, place.variant, &VariantInfo::name);
  return any_glob_matches(selector.archs, place.arch) &&
         any_glob_matches(selector.variants, place.variant) &&
         kernel_matches(selector.kernels, place.kernel) &&
         compiler_matches(selector.compilers,
                          variant == report.variants.end() ? VariantInfo{} : *variant) &&
         (selector.sources.empty() ||
          (!place.source.empty() && source_matches(selector.sources, place.source, config)));
}

bool is_in_run(const Selector& selector, const Config& config, const Report& report) {
  const Selector builds{{}, {}, selector.variants, selector.compilers, selector.archs};
  return std::ranges::any_of(report.kernels, [&](const KernelReport& kernel) {
    return std::ranges::any_of(kernel.variants, [&](const VariantFacts& each) {
      return selects(builds, {.arch = kernel.arch, .variant = each.variant}, config, report);
    });
  });
}

Finding config_finding(std::string rule, const Place& place, const Selector& entry,
                       const Config& config) {
  return analysis::with_severity({.rule = std::move(rule),
                                  .kernel = place.kernel,
                                  .source = place.source,
                                  .arch = place.arch,
                                  .variant = place.variant,
                                  .location = {shown_path(config.file), entry.line}});
}

void add_unmatched(Finding finding, Report& report) {
  (report.shard ? report.shard->unmatched : report.findings).push_back(std::move(finding));
}

}  // namespace twinptx::project
