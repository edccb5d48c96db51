#include "pipeline/snapshots.h"

#include <algorithm>
#include <cassert>

#include "pipeline/digests.h"
#include "pipeline/listings.h"
#include "pipeline/moved_goldens.h"
#include "pipeline/repeated_sources.h"
#include "policy/goldens/ratchet.h"
#include "support/error.h"
#include "toolchain/flags/architectures.h"

namespace twinptx::pipeline {
namespace {

using policy::Snapshot;

fs::path golden_folder(const fs::path& given, const workspace::Config& config) {
  if (!given.empty()) {
    return real_path(given);
  }
  if (!config.golden.empty()) {
    return real_path(config.golden);
  }
  return real_path(config.folder() / "ptx-golden");
}

// Goldens name their sources from here, so that they hold wherever the checkout is and whichever
// folder the command runs in.
fs::path source_root(const fs::path& golden_folder, const workspace::Config& config,
                     const Plan& plan) {
  for (const auto& folder : {config.folder(), golden_folder.parent_path(), fs::current_path()}) {
    if (folder.has_relative_path() && std::ranges::any_of(plan.inputs.units, [&](const Unit& unit) {
          return path_within(unit.path, folder).has_value();
        })) {
      return folder;
    }
  }
  const auto& inputs = plan.inputs;
  const auto& first = inputs.scopes.empty() ? inputs.units.front().path : inputs.scopes.front();
  return is_folder(first) ? first : first.parent_path();
}

golden::VariantFolder variant_folder_of(const Variant& variant) {
  const auto& compiler = variant.compiler;
  if (variant.name == prebuilt_variant && compiler.program.empty()) {
    return {std::string(prebuilt_variant)};
  }
  const auto family = std::string(name_of(compiler.family));
  const bool is_named = variant.has_own_name && variant.name != family;
  return {family, compiler.version.major, compiler.version.minor, is_named ? variant.name : ""};
}

// Flags that hold a path would tie the golden to a machine.
std::string flags_line(const toolchain::Job& job) {
  Strings flags;
  for (const auto& flag : job.options.compiler) {
    flags.push_back(contains(flag, "/") ? "PATH" : flag);
  }
  append(flags, job.options.ptxas);
  return "flags: " + (flags.empty() ? "none" : join(flags, " "));
}

Strings golden_header(const Evaluation& evaluation) {
  const auto& job = evaluation.job;
  if (evaluation.is_ready_made()) {
    return {"compiler: unknown, the code was ready-made"};
  }
  return {fmt::format("compiler: {} {}", name_of(job.compiler.family), job.compiler.version.text()),
          "ptxas: " + job.compiler.toolkit.version.text(), flags_line(job)};
}

fs::path golden_source(const Unit& unit, const fs::path& root) {
  return path_within(unit.path, root).value_or(unit.path.filename()).string() + unit.label;
}

Snapshot take_snapshot(const EvaluatedTarget& target, std::size_t side, Examined& examined,
                       const fs::path& root) {
  const auto& evaluation = target.sides[side];
  const auto& unit = *target.unit;
  const auto& variant = evaluation.variant.name;
  Snapshot snapshot{unit_name(unit),
                    variant,
                    {variant_folder_of(evaluation.variant), target.arch, golden_source(unit, root)},
                    {golden_header(evaluation)}};
  std::map<std::string_view, std::vector<Finding*>> findings;
  for (auto& finding : examined.findings) {
    if (finding.variant == variant) {
      findings[finding.kernel].push_back(&finding);
    }
  }
  KernelDigester digester(evaluation);
  for (std::size_t at = 0; at < examined.kernels.size(); ++at) {
    const auto& [name, members] = examined.pairings[at];
    if (const auto index = members[side]) {
      const auto& facts =
          std::ranges::find(examined.kernels[at].variants, variant, &VariantFacts::variant)->facts;
      snapshot.golden.facts[name] = golden::golden_facts(facts, findings[name]);
      const auto& kernel = evaluation.kernels()[*index];
      if (auto digests = digester.digests_of(kernel); !digests.empty()) {
        snapshot.golden.digests[name] = std::move(digests);
      }
      if (evaluation.entry_of(kernel) != nullptr) {
        snapshot.golden.listings[name] =
            golden::listing_text(ptx_listing(evaluation, *index, ptx::Numbering::canonical));
      }
    }
  }
  return snapshot;
}

// Names such as "sm_80", "nvcc" and "old". The command line may take a part of what the config
// lists.
Strings left_to_other_jobs(const Workspace& workspace) {
  const auto& config = workspace.config;
  auto names = config.checked_elsewhere;
  if (!workspace.request.archs.empty()) {
    append(names, toolchain::real_architectures(config.archs));
  }
  for (const auto& with : config.with) {
    const auto program = fs::path(before(workspace::compiler_spec(with), "@")).filename().string();
    names.emplace_back(before(with, "="));
    names.emplace_back(contains(program, "clang") ? "clang" : "nvcc");
  }
  return names;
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

// Whether the golden at `source` was made with the flags of the target's unit.
bool has_flags_of_golden(const workspace::Target& target, const fs::path& source,
                         const fs::path& folder, const Plan& plan) {
  const auto& variant = plan.variants.back();
  try {
    const auto nearest =
        golden::nearest_variant_folder(folder, variant_folder_of(variant), target.arch);
    if (!nearest) {
      return false;
    }
    const auto stored = golden::read_golden(folder, {*nearest, target.arch, source}, false);
    const auto job = make_job(plan.unit_of(target), variant, {target.arch});
    return stored && is_in(flags_line(job), stored->header);
  } catch (const Error&) {
    return false;  // the gate or the build reports it
  }
}

}  // namespace

void label_builds_like_goldens(const fs::path& given_folder, Plan& plan,
                               const Workspace& workspace) {
  const auto folder = golden_folder(given_folder, workspace.config);
  const auto root = source_root(folder, workspace.config, plan);
  relabel_repeated_sources(plan, [&](const workspace::Target& target, const Unit& labelled) {
    return has_flags_of_golden(target, golden_source(labelled, root), folder, plan);
  });
}

SnapshotRecorder::SnapshotRecorder(const fs::path& folder, const Plan& plan,
                                   const Workspace& workspace)
    : coverage_{
          .folder = golden_folder(folder, workspace.config),
          .scopes = plan.inputs.scopes,
          .database_files = {plan.inputs.database_files.begin(), plan.inputs.database_files.end()},
          .kernel_globs = workspace.request.kernels,
          .has_database = plan.inputs.has_database,
          .has_base = !workspace.request.base.empty(),
          .is_whole_project = covers_project(workspace) || plan.inputs.scopes.empty(),
          .covers_config = covers_project(workspace),
          .inputs_choose_archs = requested_architectures(workspace).empty()},
      by_target_(plan.targets.size()) {
  assert(!plan.targets.empty());
  coverage_.root = source_root(coverage_.folder, workspace.config, plan);
  coverage_.of_other_jobs = left_to_other_jobs(workspace);
  for (const auto& unit : plan.inputs.units) {
    coverage_.sources.insert(golden_source(unit, coverage_.root));
  }
  const auto source_of = [&](const Unit& unit) { return golden_source(unit, coverage_.root); };
  std::vector<fs::path> sources;
  std::ranges::transform(plan.inputs.units, std::back_inserter(sources), source_of);
  coverage_.moved = find_moved_goldens(plan, sources, coverage_.folder);
}

void SnapshotRecorder::record(const EvaluatedTarget& target, Examined& examined) {
  for (std::size_t side = 0; side < target.sides.size(); ++side) {
    if (!target.sides[side].variant.base) {
      by_target_[target.index].push_back(take_snapshot(target, side, examined, coverage_.root));
    }
  }
}

policy::Snapshots SnapshotRecorder::finish() && {
  std::vector<Snapshot> all;
  for (auto& snapshots : by_target_) {
    append(all, std::move(snapshots));
  }
  require_distinct_keys(all);
  for (const auto& snapshot : all) {
    coverage_.variant_folders[snapshot.variant] = snapshot.key.variant_folder;
    add_unique(coverage_.archs, snapshot.key.arch);
  }
  return {std::move(all), std::move(coverage_)};
}

}  // namespace twinptx::pipeline
