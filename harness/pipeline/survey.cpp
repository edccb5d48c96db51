#include "pipeline/survey.h"

#include <algorithm>
#include <map>
#include <set>

#include "cost/groups.h"
#include "model/selector.h"
#include "pipeline/evidence.h"
#include "pipeline/kernel_code.h"
#include "pipeline/one_sided_source.h"
#include "pipeline/portability.h"
#include "pipeline/reading_aids.h"
#include "policy/selection.h"
#include "source/syntax_tree.h"
#include "workspace/ready_made.h"

namespace twinptx::pipeline {
namespace {

using Variants = std::vector<Variant>;

// What is kept of a target once its code is dropped.
struct TargetSummary {
  Examined examined;
  std::vector<Finding> portability;
  std::vector<fs::path> files;
  std::vector<fs::path> headers;
  std::vector<fs::path> isystem_headers;
  std::shared_ptr<const source::BuildContext> build;  // null for ready-made code
  std::vector<KernelCode> listings;
  UnoptimizedBuilds unoptimized;
  bool lacks_kernels = false;
};

// A library's units and the parts of a relocatable program may well have none.
bool lacks_kernels(const EvaluatedTarget& target) {
  return target.unit->is_named && target.is_complete &&
         std::ranges::all_of(target.sides, [](const Evaluation& side) {
           return side.kernels().empty() && !side.job.options.relocatable;
         });
}

// Nothing is parsed until a comment needs it.
source::BuildContext build_context(const Evaluation& evaluation, std::vector<fs::path> headers,
                                   const Workspace& workspace) {
  const auto parse = [job = evaluation.job, runner = workspace.runner](const fs::path& file) {
    return source::parse_syntax_nodes(file, job, *runner);
  };
  return {std::move(headers), parse};
}

Depth depth_for(Subcommand command, const workspace::Request& request) {
  return {.rules = !request.facts_only,
          .all_sass = request.all && !request.facts_only,
          .sass_for_missing_ptx = command == Subcommand::check};
}

TargetSummary summarise(const EvaluatedTarget& target, const Depth& depth, const Plan& plan,
                        const Workspace& workspace, const Inspector& inspect) {
  const auto& request = workspace.request;
  TargetSummary summary{examine(target, depth, workspace)};
  if (inspect) {
    inspect(target, summary.examined);
  }
  if (request.listings) {
    summary.listings = kernel_code(target, summary.examined, plan.variants, workspace);
  }
  summary.examined.pairings.clear();
  summary.portability = target.rejections;
  for (const auto& side : target.sides) {
    append(summary.portability, portability_findings(side, unit_name(*target.unit)));
    append(summary.portability, ignored_hint_findings(side, unit_name(*target.unit), workspace));
    append(summary.files, user_files(side));
    append(summary.isystem_headers, isystem_headers(side));
    append(summary.examined.not_checked, side.not_checked);
    auto headers = user_headers(side);
    append(summary.headers, headers);
    // The last side is never the base commit's.
    if (&side == &target.sides.back() && !side.is_ready_made()) {
      summary.build = std::make_shared<source::BuildContext>(
          build_context(side, std::move(headers), workspace));
    }
  }
  summary.unoptimized = unoptimized_builds(target);
  summary.lacks_kernels = lacks_kernels(target);
  return summary;
}

void fail_files_without_kernels(const Plan& plan, const std::vector<TargetSummary>& summaries,
                                Report& report) {
  std::map<fs::path, bool> has_kernels;
  for (std::size_t at = 0; at < summaries.size(); ++at) {
    has_kernels[plan.unit_of(plan.targets[at]).path] |= !summaries[at].lacks_kernels;
  }
  for (const auto& [path, has_any] : has_kernels) {
    if (!has_any) {
      report.failures.push_back({shown_path(path), "", "this file has no kernel",
                                 "a __global__ template counts only once it is instantiated"});
    }
  }
}

// As with a header for each compiler.
void add_other_definitions(const Examined& examined, const Variants& variants,
                           policy::UserFiles& files) {
  for (std::size_t at = 0; at < examined.kernels.size(); ++at) {
    const auto& kernel = examined.kernels[at];
    for (std::size_t side = 0; side < kernel.variants.size(); ++side) {
      const auto& [file, line] = examined.locations[at][side];
      if (line > 0 && examined.locations[at][side] != kernel.location) {
        files.other_definitions.push_back({kernel.name,
                                           kernel.source,
                                           kernel.arch,
                                           {kernel.variants[side]},
                                           {shown_file(file, variants), line}});
      }
    }
  }
}

std::set<std::string> sources_behind_cubins(const Plan& plan) {
  std::set<std::string> sources;
  for (const auto& target : plan.targets) {
    const auto code = workspace::choose_code(plan.unit_of(target).code, target.arch);
    if (code.ptx == nullptr && code.cubin != nullptr && !code.cubin->source.empty()) {
      sources.insert(shown_path(code.cubin->source));
    }
  }
  return sources;
}

policy::UserFiles files_of(const std::vector<TargetSummary>& summaries, const Variants& variants) {
  policy::UserFiles files;
  for (const auto& summary : summaries) {
    add_other_definitions(summary.examined, variants, files);
    for (const auto& file : summary.files) {
      files.with_code.insert(shown_file(file, variants));
    }
    for (const auto& file : summary.isystem_headers) {
      files.system_headers.insert(shown_file(file, variants));
    }
    for (const auto& file : summary.headers) {
      const auto name = shown_file(file.lexically_normal(), variants);
      files.headers.insert(name);
      if (is_in(fs::path(".."), file)) {
        files.paths.emplace(name, file);
      }
      if (summary.build) {
        files.builds.emplace(name, summary.build);
      }
    }
  }
  return files;
}

std::map<std::string, std::string> aliases_of(const std::vector<Unit>& units) {
  std::map<std::string, std::string> aliases;
  for (const auto& unit : units) {
    if (!unit.alias.empty()) {
      aliases[unit_name(unit)] = shown_path(unit.path) + unit.alias;
    }
  }
  return aliases;
}

void add_summaries(std::vector<TargetSummary> summaries, Report& report) {
  std::set<std::tuple<std::string, std::string, Location, std::string>> portability;
  for (auto& summary : summaries) {
    append(report.kernels, std::move(summary.examined.kernels));
    append(report.findings, std::move(summary.examined.findings));
    append(report.diffs, std::move(summary.examined.diffs));
    append(report.listings, std::move(summary.listings));
    for (const auto& limit : summary.examined.not_checked) {
      add_unique(report.not_checked, limit);
    }
    for (const auto& finding : summary.portability) {
      const bool is_new =
          portability.emplace(finding.source, finding.variant, finding.location, finding.message)
              .second;
      if (is_new) {
        report.findings.push_back(finding);
      }
    }
  }
}

void shorten_paths(Report& report, const Variants& variants) {
  const auto shorten = [&](Location& location) {
    location.file = shown_file(location.file, variants);
  };
  for (auto& kernel : report.kernels) {
    shorten(kernel.location);
  }
  for (auto& finding : report.findings) {
    shorten(finding.location);
    for (auto& related : finding.related) {
      shorten(related.location);
    }
    for (auto& slot : finding.slots) {
      shorten(slot.declared);
    }
  }
}

// But for a kernel that only the base has, which is news about the working tree.
void accept_base_findings(Report& report, const Variants& variants) {
  for (auto& finding : report.findings) {
    const auto variant = std::ranges::find(variants, finding.variant, &Variant::name);
    if (variant != variants.end() && variant->base && finding.rule != Rule::unpaired_kernel) {
      accept(finding, AcceptedBy::base_commit);
    }
  }
}

void group_findings(Report& report) {
  for (const auto& [place, findings] : policy::findings_by_place(report.findings)) {
    cost::assign_groups(findings);
  }
}

// A golden does not say whose ptxas made its figures, so it passes when a cubin has left the file.
void report_missing_cubins(const Plan& plan, Report& report) {
  std::map<fs::path, Strings> archs;
  for (const auto& target : plan.targets) {
    const auto& unit = plan.unit_of(target);
    if (!unit.is_source() && unit.path.extension() != ".ptx" &&
        workspace::choose_code(unit.code, target.arch).cubin == nullptr) {
      add_unique(archs[unit.path], target.arch);
    }
  }
  for (const auto& [path, names] : archs) {
    report.not_checked.emplace_back(
        fmt::format("the machine code of {} for {}, which the driver makes from its PTX",
                    shown_path(path), prose_list(names)));
  }
}

}  // namespace

void require_kernels(const Strings& found, const Workspace& workspace, Report& report) {
  if (!report.failures.empty() || report.shard) {
    return;
  }
  Strings unmet;
  if (found.empty() || needs_each_glob(workspace)) {
    unmet = unmet_globs(workspace.request.kernels, found);
  }
  if (!unmet.empty()) {
    report.failures.push_back(
        {.message = "no kernel matches " + prose_list(unmet),
         .hint = "--kernel takes a glob over demangled names, as in 'copy*'"});
  } else if (found.empty()) {
    report.failures.push_back({.message = "the inputs hold no kernel"});
  }
}

Survey survey(Subcommand command, const Plan& plan, const Workspace& workspace,
              const Inspector& inspect) {
  const auto depth = depth_for(command, workspace.request);
  std::vector<TargetSummary> summaries(plan.targets.size());
  const auto failures =
      evaluate_targets(plan, Stage::cubin, workspace, [&](const EvaluatedTarget& target) {
        summaries[target.index] = summarise(target, depth, plan, workspace, inspect);
      });

  Survey result{start_report(command, plan), files_of(summaries, plan.variants)};
  result.files.aliases = aliases_of(plan.inputs.units);
  result.files.behind_cubins = sources_behind_cubins(plan);
  auto& report = result.report;
  append(report.failures, failures);
  fail_files_without_kernels(plan, summaries, report);
  for (auto& summary : summaries) {
    result.unoptimized.merge(summary.unoptimized);
  }
  add_summaries(std::move(summaries), report);
  append(report.findings, unoptimized_findings(result.unoptimized));
  shorten_paths(report, plan.variants);
  accept_base_findings(report, plan.variants);
  group_findings(report);
  if (workspace.request.listings) {
    add_excerpts(report, plan.variants);
  }

  Strings names;
  std::ranges::transform(report.kernels, std::back_inserter(names), &KernelReport::name);
  require_kernels(names, workspace, report);
  append(report.remarks, idle_flag_remarks(plan.variants, workspace.config));
  if (command == Subcommand::check) {
    report_missing_cubins(plan, report);
  }
  if (workspace.request.facts_only) {
    report.not_checked.push_back(Limit::facts_only());
  }
  return result;
}

}  // namespace twinptx::pipeline
