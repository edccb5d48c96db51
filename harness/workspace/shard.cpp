#include "workspace/shard.h"

#include <algorithm>
#include <map>

#include "support/error.h"
#include "support/hash.h"
#include "workspace/git.h"

namespace twinptx::workspace {
namespace {

Shard parse_shard(const std::string& text) {
  const auto index = parse_integer<int>(before(text, "/"));
  const auto count = parse_integer<int>(after(text, "/"));
  if (!index || !count || *index < 1 || *index > *count) {
    throw Error("--shard takes I/N with I from 1 to N, not `{}`", text)
        .hint("for example, --shard 2/4");
  }
  return {*index, *count};
}

using FileNames = std::map<fs::path, fs::path>;

// Each machine has its own checkout, so a file has only as many folders as tell it from the others.
FileNames portable_names(const std::vector<Unit>& units) {
  FileNames names;
  std::map<fs::path, fs::path> folders_left;
  for (const auto& unit : units) {
    names[unit.path] = unit.path.filename();
    folders_left[unit.path] = unit.path.parent_path();
  }
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    std::map<fs::path, int> uses;
    for (const auto& [path, name] : names) {
      ++uses[name];
    }
    for (auto& [path, name] : names) {
      if (auto& folder = folders_left[path]; uses[name] > 1 && folder.has_relative_path()) {
        name = folder.filename() / name;
        folder = folder.parent_path();
        has_grown = true;
      }
    }
  }
  return names;
}

// The order of a compile database may differ from one machine to the next.
std::vector<Target> in_order_of_names(const Plan& plan, const FileNames& names) {
  auto targets = plan.targets;
  std::ranges::stable_sort(targets, {}, [&](const Target& target) -> const fs::path& {
    return names.at(plan.unit_of(target).path);
  });
  return targets;
}

std::string job_digest(const Plan& plan, const FileNames& names, const Request& request) {
  Strings parts = request.kernels;
  for (const auto* flags : {&request.flags, &request.variant_flags}) {
    std::ranges::copy_if(*flags, std::back_inserter(parts),
                         [](const std::string& flag) { return !contains(flag, "/"); });
  }
  for (const auto& variant : plan.variants) {
    const auto info = variant_info(variant);
    append(parts, {info.name, std::string(name_of(info.compiler)), info.version});
  }
  Strings targets;
  for (const auto& target : plan.targets) {
    const auto& unit = plan.unit_of(target);
    const auto label = unit.is_source() ? "" : unit.label;
    targets.push_back(fmt::format("{}{} {}", names.at(unit.path), label, target.arch));
  }
  std::ranges::sort(targets);
  append(parts, targets);
  return digest(join(parts, "\n")).substr(0, 16);
}

bool needs_device_link(const Unit& unit, const Plan& plan) {
  try {
    return unit.is_source() && std::ranges::any_of(plan.variants, [&](const Variant& variant) {
             return make_job(unit, variant, {}).options.relocatable;
           });
  } catch (const Error&) {
    return false;  // the shard that builds it reports the same error
  }
}

// The merge holds the shards' commits against each other. The check itself needs no git.
std::string commit_of_shard(toolchain::Runner& runner, Limits& not_checked) {
  try {
    return current_commit(runner);
  } catch (const Error& error) {
    auto text = fmt::format("whether all shards are of one commit, since {}", error.what());
    if (!error.hint().empty()) {
      text += "; " + error.hint();
    }
    not_checked.emplace_back(std::move(text));
    return "";
  }
}

// By unit, from 0. Relocatable units are linked with each other, so all go to the first shard. The
// builds of one source stay together, since only their order tells them apart.
std::map<std::size_t, int> deal_units(const Plan& plan, const FileNames& names, int count) {
  std::map<std::size_t, int> owners;
  int turn = -1;
  fs::path last_source;
  for (const auto& target : in_order_of_names(plan, names)) {
    const auto& unit = plan.unit_of(target);
    if (!owners.try_emplace(target.unit, 0).second || needs_device_link(unit, plan)) {
      continue;
    }
    if (!unit.is_source() || unit.path != last_source) {
      ++turn;
    }
    last_source = unit.path;
    owners[target.unit] = turn % count;
  }
  return owners;
}

}  // namespace

void keep_own_shard(Plan& plan, const Workspace& workspace) {
  const auto& request = workspace.request;
  if (request.shard.empty()) {
    return;
  }
  auto& shard = plan.shard.emplace(parse_shard(request.shard));
  const auto names = portable_names(plan.inputs.units);
  shard.job = job_digest(plan, names, request);
  shard.commit = commit_of_shard(*workspace.runner, plan.not_checked);
  if (needs_each_glob(workspace)) {
    shard.kernel_globs = request.kernels;
  }
  auto owners = deal_units(plan, names, shard.count);
  std::erase_if(plan.targets,
                [&](const Target& target) { return owners[target.unit] + 1 != shard.index; });
  if (shard.count > 1) {
    plan.not_checked.push_back(Limit::other_shards(shard.index, shard.count));
  }
}

}  // namespace twinptx::workspace
