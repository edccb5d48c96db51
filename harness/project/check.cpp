#include "project/check.h"

#include <algorithm>

#include "golden/ratchet.h"
#include "project/expectations.h"
#include "project/gate.h"
#include "project/listings.h"
#include "project/policy.h"
#include "project/shown_path.h"
#include "project/survey.h"
#include "project/update.h"
#include "support/error.h"

namespace twinptx::project {
namespace {

fs::path golden_folder(const CheckOptions& options, const Config& config) {
  if (!options.golden.empty()) {
    return real_path(options.golden);
  }
  return real_path(config.golden.empty() ? config.folder() / "ptx-golden" : config.golden);
}

// Goldens name their sources from here, so that they hold wherever the checkout is and whichever
// folder the command runs in.
fs::path source_root(const fs::path& golden_folder, const Config& config, const Plan& plan) {
  for (const auto& folder : {config.folder(), golden_folder.parent_path(), fs::current_path()}) {
    if (folder.has_relative_path() && std::ranges::any_of(plan.inputs.units, [&](const Unit& unit) {
          return path_within(unit.path, folder).has_value();
        })) {
      return folder;
    }
  }
  const auto first =
      plan.inputs.scopes.empty() ? plan.inputs.units.front().path : plan.inputs.scopes.front();
  return is_folder(first) ? first : first.parent_path();
}

golden::VariantFolder shelf_of(const Variant& variant) {
  const auto& compiler = variant.compiler;
  if (variant.name == prebuilt_variant && compiler.program.empty()) {
    return {std::string(prebuilt_variant)};
  }
  const auto family = std::string(family_name(compiler.family));
  return {family, compiler.version.major, compiler.version.minor,
          variant.has_own_name && variant.name != family ? variant.name : ""};
}

// Flags that hold a path would tie the golden to a machine.
Strings golden_header(const Compilation& compilation) {
  const auto& job = compilation.job;
  if (job.source.empty()) {
    return {"compiler: unknown, the code was ready-made"};
  }
  Strings flags;
  for (const auto& flag : job.options.compiler) {
    flags.push_back(contains(flag, "/") ? "PATH" : flag);
  }
  append(flags, job.options.ptxas);
  return {
      fmt::format("compiler: {} {}", family_name(job.compiler.family), job.compiler.version.text()),
      "ptxas: " + job.compiler.toolkit.version.text(),
      "flags: " + (flags.empty() ? "none" : join(flags, " "))};
}

fs::path golden_source(const Unit& unit, const fs::path& root) {
  return path_within(unit.path, root).value_or(unit.path.filename()).string() + unit.label;
}

Snapshot take_snapshot(const Built& built, std::size_t side, Examined examined,
                       const fs::path& root) {
  const auto& compilation = *built.compilations[side];
  const auto& unit = *built.unit;
  const auto& variant = compilation.variant.name;
  Snapshot snapshot{unit_name(unit),
                    variant,
                    {shelf_of(compilation.variant), built.arch, golden_source(unit, root)},
                    {golden_header(compilation)}};
  std::map<std::string_view, std::vector<Finding*>> findings;
  for (auto& finding : examined.findings) {
    if (finding.variant == variant) {
      findings[finding.kernel].push_back(&finding);
    }
  }
  for (std::size_t at = 0; at < examined.kernels.size(); ++at) {
    const auto& [name, members] = examined.pairings[at];
    if (const auto index = members[side]) {
      const auto& facts =
          std::ranges::find(examined.kernels[at].variants, variant, &VariantFacts::variant)->facts;
      snapshot.golden.facts[name] = golden::golden_facts(facts, findings[name]);
      if (compilation.entry_of(compilation.cubin.kernels[*index]) != nullptr) {
        snapshot.golden.listings[name] =
            golden::listing_text(ptx_listing(compilation, *index, ptx::Numbering::canonical));
      }
    }
  }
  return snapshot;
}

void require_distinct_keys(const std::vector<Snapshot>& snapshots) {
  std::map<golden::Key, const Snapshot*> owners;
  for (const auto& snapshot : snapshots) {
    if (const auto [owner, added] = owners.emplace(snapshot.key, &snapshot); !added) {
      throw Error("{} under {} and {} under {} would share the golden {}", owner->second->source,
                  owner->second->variant, snapshot.source, snapshot.variant, snapshot.key.stem())
          .hint("give each variant a name, and put twinptx.toml in a folder above all sources");
    }
  }
}

Coverage coverage_of(const std::vector<Snapshot>& snapshots, Coverage coverage) {
  for (const auto& snapshot : snapshots) {
    coverage.shelves[snapshot.variant] = snapshot.key.variant_folder;
    add_unique(coverage.archs, snapshot.key.arch);
  }
  return coverage;
}

}  // namespace

Report check(const CheckOptions& options, Session& session) {
  const auto plan = make_plan(session.request.inputs, session);
  if (plan.targets.empty()) {
    return start_report("check", plan);
  }
  Coverage coverage{.folder = golden_folder(options, session.config),
                    .scopes = plan.inputs.scopes,
                    .kernel_globs = session.request.kernels,
                    .has_database = plan.inputs.has_database,
                    .is_whole_project = session.is_whole_project || plan.inputs.scopes.empty()};
  coverage.root = source_root(coverage.folder, session.config, plan);
  for (const auto& unit : plan.inputs.units) {
    coverage.sources.insert(golden_source(unit, coverage.root));
  }
  std::vector<std::vector<Snapshot>> by_target(plan.targets.size());
  auto report = survey("check", plan, session, [&](const Built& built, const Examined& examined) {
    for (std::size_t side = 0; side < built.compilations.size(); ++side) {
      by_target[built.target].push_back(take_snapshot(built, side, examined, coverage.root));
    }
    return std::vector<KernelDiff>{};
  });
  std::vector<Snapshot> snapshots;
  for (auto& target : by_target) {
    std::ranges::move(target, std::back_inserter(snapshots));
  }
  require_distinct_keys(snapshots);
  coverage = coverage_of(snapshots, std::move(coverage));
  if (options.update) {
    append(report.remarks, report.failures.empty() ? update_goldens(snapshots, coverage)
                                                   : Strings{"No golden was written or removed."});
  }
  apply_expectations(session, report);
  if (!options.update || report.failures.empty()) {
    hold_against_goldens(snapshots, coverage, options.exact, report);
  }
  apply_judgements(session, report);
  if (options.update && report.failures.empty() &&
      std::ranges::count(report.findings, Severity::error, &Finding::severity) > 0) {
    report.remarks.emplace_back("No golden can accept these errors, so `twinptx check` will fail.");
  }
  return report;
}

}  // namespace twinptx::project
