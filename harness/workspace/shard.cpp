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

// Without folders, since each machine has its own checkout.
std::string job_digest(const Plan& plan, const Request& request) {
  Strings parts = request.kernels;
  for (const auto* flags : {&request.flags, &request.variant_flags}) {
    std::ranges::copy_if(*flags, std::back_inserter(parts),
                         [](const std::string& flag) { return !contains(flag, "/"); });
  }
  for (const auto& variant : plan.variants) {
    const auto info = variant_info(variant);
    append(parts, {info.name, std::string(name_of(info.compiler)), info.version});
  }
  for (const auto& target : plan.targets) {
    const auto& unit = plan.unit_of(target);
    append(parts, {unit.path.filename().string(), unit.label, target.arch});
  }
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

}  // namespace

// Units are dealt out in turn. Relocatable ones are linked with each other, so all go to the first.
void keep_own_shard(Plan& plan, const Workspace& workspace) {
  const auto& request = workspace.request;
  if (request.shard.empty()) {
    return;
  }
  auto& shard = plan.shard.emplace(parse_shard(request.shard));
  shard.job = job_digest(plan, request);
  shard.commit = commit_of_shard(*workspace.runner, plan.not_checked);
  if (needs_each_glob(workspace)) {
    shard.kernel_globs = request.kernels;
  }
  std::map<std::size_t, int> owners;  // by unit, from 0
  int turn = 0;
  for (const auto& target : plan.targets) {
    if (owners.contains(target.unit)) {
      continue;
    }
    if (needs_device_link(plan.unit_of(target), plan)) {
      owners[target.unit] = 0;
    } else {
      owners[target.unit] = turn % shard.count;
      ++turn;
    }
  }
  std::erase_if(plan.targets,
                [&](const Target& target) { return owners[target.unit] + 1 != shard.index; });
  if (shard.count > 1) {
    plan.not_checked.push_back(Limit::other_shards(shard.index, shard.count));
  }
}

}  // namespace twinptx::workspace
