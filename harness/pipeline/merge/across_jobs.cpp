#include "pipeline/merge/across_jobs.h"

#include <algorithm>

#include "analysis/rules.h"
#include "pipeline/examine.h"
#include "policy/selection.h"

namespace twinptx::pipeline {
namespace {

// "narrow-access, lost-readonly and precision"
std::string rules_that_need_rival_code() {
  Strings ids;
  for (const auto& info : rule_table()) {
    if (info.needs_rival_code) {
      ids.emplace_back(name_of(info.rule));
    }
  }
  return prose_list(ids);
}

class JobComparer {
 public:
  JobComparer(const JobCoverage& coverage, Report& merged) : coverage_(coverage) {
    for (auto& finding : merged.findings) {
      old_[policy::place_of(finding)].push_back(&finding);
    }
  }

  // Returns whether any two of the kernel's variants came from different jobs.
  bool compare(const KernelReport& kernel) {
    const auto seen = coverage_.variants.find({kernel.source, kernel.arch});
    if (seen == coverage_.variants.end()) {
      return false;
    }
    add_unpaired(kernel, seen->second);
    bool has_strangers = false;
    for (const auto& own : kernel.variants) {
      analysis::Subject strangers;
      for (const auto& [variant, facts] : kernel.variants) {
        const bool have_met =
            variant == own.variant || coverage_.met.contains({own.variant, variant});
        if (is_in(variant, seen->second) && is_in(own.variant, seen->second) && !have_met) {
          strangers.builds.push_back({.variant = variant, .facts = facts});
          add_avoiding(kernel, own.variant, variant);
        }
      }
      has_strangers |= !strangers.builds.empty();
      add_occupancy(kernel, own, strangers);
    }
    return has_strangers;
  }

  std::vector<Finding> finish() && { return std::move(found_); }

 private:
  std::vector<Finding*>& old_of(const KernelReport& kernel, const std::string& variant) {
    return old_[{kernel.name, kernel.source, kernel.arch, variant}];
  }

  bool has_finding(const KernelReport& kernel, const std::string& variant, Rule rule) {
    return std::ranges::any_of(old_of(kernel, variant),
                               [&](const Finding* old) { return old->rule == rule; });
  }

  void add(const KernelReport& kernel, Finding finding) {
    if (!has_finding(kernel, finding.variant, finding.rule)) {
      finding.kernel = kernel.name;
      finding.source = kernel.source;
      finding.location = kernel.location.line > 0 ? kernel.location : Location{kernel.source};
      finding.arch = kernel.arch;
      found_.push_back(std::move(finding));
    }
  }

  void add_unpaired(const KernelReport& kernel, Strings missing) {
    Strings present;
    for (const auto& own : kernel.variants) {
      present.push_back(own.variant);
      std::erase(missing, own.variant);
    }
    const bool is_news = std::ranges::any_of(missing, [&](const std::string& variant) {
      return !present.empty() && !coverage_.met.contains({present.front(), variant});
    });
    if (is_news) {
      add(kernel, unpaired_finding({present, missing}));
    }
  }

  void add_avoiding(const KernelReport& kernel, const std::string& own, const std::string& other) {
    for (auto* finding : old_of(kernel, own)) {
      const auto& info = rule_info(finding->rule);
      const bool stands_alone = info.origin == RuleOrigin::checked && !info.needs_rival_code &&
                                info.rule != Rule::occupancy;
      if (finding->severity != Severity::note && stands_alone &&
          !has_finding(kernel, other, info.rule)) {
        add_unique(finding->avoided_by, other);
      }
    }
  }

  void add_occupancy(const KernelReport& kernel, const VariantFacts& own,
                     analysis::Subject& strangers) {
    const auto lacks_figures = [](const analysis::Build& build) {
      const auto& facts = build.facts;
      return !facts.registers || !facts.shared_bytes || !facts.occupancy_percent ||
             !facts.block_threads;
    };
    const binary::Cubin cubin{.arch = kernel.arch};  // all that the rule reads of it
    const analysis::Build build{.variant = own.variant, .facts = own.facts, .cubin = &cubin};
    if (lacks_figures(build)) {
      return;
    }
    std::erase_if(strangers.builds, lacks_figures);
    for (auto& finding : analysis::run_rule(Rule::occupancy, build, strangers)) {
      add(kernel, std::move(finding));
    }
  }

  const JobCoverage& coverage_;
  std::map<policy::Place, std::vector<Finding*>> old_;
  std::vector<Finding> found_;
};

}  // namespace

void JobCoverage::add(const Report& report) {
  if (report.kernels.empty() ||
      std::ranges::count(report.not_checked, Limit::Kind::facts_only, &Limit::kind) > 0) {
    return;
  }
  for (const auto& left : report.variants) {
    for (const auto& right : report.variants) {
      met.emplace(left.name, right.name);
    }
  }
  for (const auto& kernel : report.kernels) {
    for (const auto& own : kernel.variants) {
      add_unique(variants[{kernel.source, kernel.arch}], own.variant);
    }
  }
}

std::vector<Finding> compare_across_jobs(const JobCoverage& coverage, Report& merged) {
  JobComparer comparer(coverage, merged);
  bool has_strangers = false;
  for (const auto& kernel : merged.kernels) {
    has_strangers |= comparer.compare(kernel);
  }
  if (has_strangers) {
    add_unique(merged.not_checked,
               fmt::format("{} between variants of different jobs, since these rules need the code "
                           "of both",
                           rules_that_need_rival_code()));
  }
  return std::move(comparer).finish();
}

}  // namespace twinptx::pipeline
