#include "project/survey.h"

#include <algorithm>
#include <set>

#include "project/evidence.h"
#include "project/kernel_code.h"
#include "project/portability.h"
#include "project/remedies.h"
#include "project/shown_path.h"

namespace twinptx::project {
namespace {

struct TargetOutcome {
  Examined examined;
  std::vector<KernelDiff> diffs;
  std::vector<Finding> portability;
  std::vector<fs::path> files;
  std::vector<fs::path> headers;
  std::vector<KernelCode> listings;
  bool lacks_kernels = false;
};

// A library's units and the parts of a relocatable program may well have none.
bool lacks_kernels(const Built& built) {
  return built.unit->is_named && built.is_complete &&
         std::ranges::all_of(built.compilations, [](const auto& compilation) {
           return compilation->cubin.kernels.empty() && !compilation->job.options.relocatable;
         });
}

void prepare_for_report(Finding& finding, const std::vector<Variant>& variants) {
  const auto show = [&](Location& location) {
    location.file = shown_file(location.file, variants);
  };
  show(finding.location);
  for (auto& related : finding.related) {
    show(related.location);
  }
  for (auto& slot : finding.slots) {
    show(slot.declared);
  }
  const auto variant = std::ranges::find(variants, finding.variant, &Variant::name);
  if (variant != variants.end() && variant->base && finding.rule != "unpaired-kernel") {
    accept(finding, "this is the base commit");
  }
}

void add_files_without_kernels(const Plan& plan, const std::vector<TargetOutcome>& outcomes,
                               Report& report) {
  std::map<fs::path, bool> is_empty;
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    is_empty.try_emplace(plan.unit_of(plan.targets[at]).path, true).first->second &=
        outcomes[at].lacks_kernels;
  }
  for (const auto& [path, empty] : is_empty) {
    if (empty) {
      report.failures.push_back({shown_path(path), "", "this file has no kernel",
                                 "a __global__ template counts only once it is instantiated"});
    }
  }
}

// They may be meant for another job of a matrix, or be misspelt.
void remark_on_idle_flags(const Plan& plan, const Config& config, Report& report) {
  for (const auto& [name, flags] : config.variant_flags) {
    const auto is_it = [&](const std::string& with) { return before(with, "=") == name; };
    if (!plan.variants.empty() && std::ranges::count(plan.variants, name, &Variant::name) == 0 &&
        std::ranges::none_of(config.with, is_it) && !is_one_of(name, {"nvcc", "clang"})) {
      report.remarks.push_back(
          fmt::format("The config has flags for `{}`, which is no variant of this run.", name));
    }
  }
}

void merge_outcomes(std::vector<TargetOutcome> outcomes, Report& report) {
  const auto move_to = [](auto& from, auto& to) {
    std::ranges::move(from, std::back_inserter(to));
  };
  std::set<std::tuple<std::string, std::string, std::string>> portability;
  for (auto& outcome : outcomes) {
    move_to(outcome.examined.kernels, report.kernels);
    move_to(outcome.examined.findings, report.findings);
    move_to(outcome.diffs, report.diffs);
    move_to(outcome.listings, report.listings);
    for (const auto& limit : outcome.examined.not_checked) {
      add_unique(report.not_checked, limit);
    }
    std::ranges::copy_if(outcome.portability, std::back_inserter(report.findings),
                         [&](const Finding& f) {
                           return portability.emplace(f.source, f.variant, f.message).second;
                         });
  }
}

}  // namespace

std::string shown_file(const std::string& file, const std::vector<Variant>& variants) {
  const auto& base = variants.empty() ? std::nullopt : variants.front().base;
  if (const auto inside =
          base && file.starts_with('/') ? path_within(file, base->copy) : std::nullopt) {
    return fmt::format("{}:{}", base->revision, *inside);
  }
  return file.empty() ? file : shown_path(file);
}

void require_kernels(const Strings& found, const Session& session, Report& report) {
  const auto& globs = session.request.kernels;
  if (!report.failures.empty() || report.shard) {
    return;
  }
  const auto unmet =
      found.empty() || session.needs_each_glob() ? unmet_globs(globs, found) : Strings{};
  if (!unmet.empty()) {
    report.failures.push_back(
        {.message = "no kernel matches " + prose_list(unmet),
         .hint = "--kernel takes a glob over demangled names, as in 'copy*'"});
  } else if (found.empty()) {
    report.failures.push_back({.message = "the inputs hold no kernel"});
  }
}

Report survey(std::string command, const Plan& plan, Session& session, const Inspector& inspect) {
  const auto& request = session.request;
  auto report = start_report(std::move(command), plan);
  const auto spares =
      request.suggest ? spare_compilers(session.runner) : std::vector<toolchain::Compiler>{};
  const Depth depth{.rules = !request.facts_only, .all_sass = request.all && !request.facts_only};
  std::vector<TargetOutcome> outcomes(plan.targets.size());
  append(report.failures, build_targets(plan, session, [&](const Built& built) {
           TargetOutcome outcome{examine(built, depth, session)};
           if (request.suggest) {
             try_remedies(built, spares, outcome.examined, session);
           }
           outcome.diffs = inspect(built, outcome.examined);
           if (request.listings) {
             outcome.listings = kernel_code(built, outcome.examined, plan.variants, session);
           }
           outcome.examined.pairings.clear();
           for (const auto& compilation : built.compilations) {
             append(outcome.portability,
                    portability_findings(*compilation, unit_name(*built.unit)));
             append(outcome.files, user_files(*compilation));
             append(outcome.headers, compilation->headers);
           }
           outcome.lacks_kernels = lacks_kernels(built);
           outcomes[built.target] = std::move(outcome);
         }));
  add_files_without_kernels(plan, outcomes, report);
  for (const auto& outcome : outcomes) {
    for (const auto& file : outcome.files) {
      session.source_files.insert(shown_file(file, plan.variants));
    }
    for (const auto& file : outcome.headers) {
      session.headers.insert(shown_file(file.lexically_normal(), plan.variants));
    }
  }
  merge_outcomes(std::move(outcomes), report);
  Strings names;
  for (auto& kernel : report.kernels) {
    names.push_back(kernel.name);
    kernel.location.file = shown_file(kernel.location.file, plan.variants);
  }
  for (auto& finding : report.findings) {
    prepare_for_report(finding, plan.variants);
  }
  if (request.listings) {
    add_excerpts(report, plan.variants);
  }
  require_kernels(names, session, report);
  remark_on_idle_flags(plan, session.config, report);
  if (request.suggest) {
    report.remarks.push_back(remedies_summary(report.findings));
  }
  if (request.facts_only) {
    report.not_checked.push_back(Limit::facts_only());
  }
  return report;
}

}  // namespace twinptx::project
