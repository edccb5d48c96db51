#include "cost/prices.h"

#include "cost/cures.h"
#include "model/findings/costs.h"
#include "support/text.h"

namespace twinptx::cost {
namespace {

// A cause explains a slowdown if its cure would take back so much of it.
constexpr double explaining_share = 0.3;

struct Group {
  std::vector<const Finding*> findings;
  double gain = 1;
  const Profile* rival = nullptr;  // the fastest of those that avoid its cause
};

// Of a large ratio, the cure leaves a good part in the instructions around the accesses.
bool explains(double gain, double ratio) {
  return gain - 1 >= explaining_share * (ratio - 1) || gain * gain >= ratio;
}

// The one after which the group is named.
const Finding& root_of(const std::vector<const Finding*>& group) {
  const auto root = std::ranges::find_if(group, [](const Finding* finding) {
    return before(finding->group, " ") == name_of(finding->rule);
  });
  return root == group.end() ? *group.front() : **root;
}

std::map<std::string, Group> groups_of(std::span<Finding* const> findings) {
  std::map<std::string, Group> groups;
  for (const auto* finding : findings) {
    if (!finding->group.empty() && has_price(finding->rule)) {
      groups[finding->group].findings.push_back(finding);
    }
  }
  return groups;
}

const Profile* fastest_of(const Strings& variants, const std::vector<Profile>& profiles) {
  const Profile* fastest = nullptr;
  for (const auto& profile : profiles) {
    if (is_in(profile.variant, variants) &&
        (fastest == nullptr || profile.estimate.cycles < fastest->estimate.cycles)) {
      fastest = &profile;
    }
  }
  return fastest;
}

// What each line takes beyond its time in the reference. A base has its lines in other places, and
// a golden has none, so against those it is the line's part in the resources that have grown.
std::map<Location, double> growth_by_line(const Profile& profile, const Reference& reference) {
  const auto before = estimate(reference.total, reference.machine);
  std::map<Location, double> growth;
  for (const auto& [location, counts] : counts_by_line(profile)) {
    const auto share = share_of(counts, profile.estimate, profile.machine);
    for (std::size_t at = 0; at < resource_count; ++at) {
      const auto now = profile.estimate.cycles_of[at];
      const bool has_lines = reference.kind == Cause::other_variant;
      const auto kept = has_lines || now == 0 ? 0 : std::min(before.cycles_of[at] / now, 1.0);
      growth[location] += share.cycles_of[at] * (1 - kept);
    }
  }
  if (reference.kind == Cause::other_variant) {
    for (const auto& [location, counts] : counts_by_line(*reference.profile)) {
      growth[location] -= share_of(counts, profile.estimate, profile.machine).cycles;
    }
  }
  return growth;
}

// For a rule whose cure cannot be counted: whether the time is lost on its lines.
bool has_most_growth(const Group& group, const Profile& profile) {
  double all = 0;
  double own = 0;
  for (const auto& [location, cycles] : growth_by_line(profile, reference_to(*group.rival))) {
    const auto stands_there = [&line = location](const Finding* finding) {
      return is_in(line, lines_of(*finding));
    };
    all += std::max(cycles, 0.0);
    own += std::ranges::any_of(group.findings, stands_there) ? std::max(cycles, 0.0) : 0;
  }
  const auto is_of_whole_kernel = [](const Finding* finding) {
    return finding->rule == Rule::lost_unrolling || finding->rule == Rule::call;
  };
  return own >= explaining_share * all || std::ranges::any_of(group.findings, is_of_whole_kernel);
}

double rival_ratio(const Group& group, const Profile& profile) {
  return std::max(profile.estimate.cycles / group.rival->estimate.cycles, 1.0);
}

// The group that answers for the whole difference to its rival, or null.
const Group* main_cause(const std::map<std::string, Group>& groups, const Profile& profile) {
  const Group* best = nullptr;
  const auto rank = [&](const Group& group) {
    return std::pair(explains(group.gain, rival_ratio(group, profile)), group.gain);
  };
  for (const auto& [name, group] : groups) {
    if (group.rival != nullptr && (rank(group).first || has_most_growth(group, profile)) &&
        (best == nullptr || rank(group) > rank(*best))) {
      best = &group;
    }
  }
  return best;
}

findings::EstimatedSlowdown growth_of(const Profile& profile, const Reference& reference) {
  const auto before = estimate(reference.total, reference.machine);
  const auto now = share_of(profile.total, profile.estimate, profile.machine);
  findings::EstimatedSlowdown slowdown;
  double most = 0;
  for (std::size_t at = 0; at < resource_count; ++at) {
    const auto cycles = profile.estimate.cycles_of[at];
    const auto growth = cycles == 0 ? 0 : now.cycles_of[at] * (1 - before.cycles_of[at] / cycles);
    if (growth > most) {
      most = growth;
      slowdown.resource = static_cast<Resource>(at);
    }
  }
  for (const auto* count : counts_behind(slowdown.resource)) {
    const auto old = reference.total.*count->member;
    const auto value = profile.total.*count->member;
    if (value - old > slowdown.after - slowdown.before) {
      std::tie(slowdown.count, slowdown.before, slowdown.after) =
          std::tuple(count->name, old, value);
    }
  }
  const auto warps = profile.machine.resident_warps;
  if (slowdown.resource == Resource::latency &&
      reference.machine.resident_warps * slowdown.before >= warps * slowdown.after &&
      reference.machine.resident_warps > warps) {
    slowdown.count = "resident_warps";
    slowdown.before = reference.machine.resident_warps;
    slowdown.after = warps;
  }
  return slowdown;
}

// Against the base or the golden, a cause that is there already may have become dearer. So may a
// frame that another variant has too.
const Finding* explanation_of(double ratio, const Reference& reference, bool has_more_local_traffic,
                              std::span<Finding* const> findings) {
  const Finding* best = nullptr;
  const auto is_new = [&](const Finding& root) {
    return reference.profile != nullptr && is_in(reference.profile->variant, root.avoided_by);
  };
  for (const auto& [name, group] : groups_of(findings)) {
    const auto& root = root_of(group.findings);
    const bool is_of_frame = root.rule == Rule::local_memory || root.rule == Rule::param_copy ||
                             root.rule == Rule::register_spill;
    const bool may_be_dearer =
        reference.kind != Cause::other_variant || (is_of_frame && has_more_local_traffic);
    if (root.cost && explains(*root.cost, ratio) && (is_new(root) || may_be_dearer) &&
        (best == nullptr ||
         std::pair(is_new(root), root.cost) > std::pair(is_new(*best), best->cost))) {
      best = &root;
    }
  }
  return best;
}

}  // namespace

void price_findings(std::span<Finding* const> findings, const Profile& profile,
                    const std::vector<Profile>& profiles) {
  auto groups = groups_of(findings);
  std::erase_if(groups, [&](const auto& entry) {
    return std::ranges::none_of(entry.second.findings, [&](const Finding* finding) {
      return is_reached(*finding, profile);
    });
  });
  for (auto& [name, group] : groups) {
    group.gain = gain_of_curing(group.findings, profile);
    group.rival = fastest_of(root_of(group.findings).avoided_by, profiles);
  }
  const auto* const main = main_cause(groups, profile);
  for (auto* finding : findings) {
    const auto entry = groups.find(finding->group);
    if (entry == groups.end() || !has_price(finding->rule)) {
      continue;
    }
    const auto& group = entry->second;
    finding->cost = group.gain;
    if (&group == main) {
      finding->cost = rival_ratio(group, profile);
    } else if (group.rival != nullptr) {
      finding->cost = std::min(group.gain, rival_ratio(group, profile));
    }
  }
}

Reference reference_to(const Profile& profile) {
  return {profile.is_base ? Cause::base : Cause::other_variant, profile.total, profile.machine,
          &profile};
}

double ratio_to(const Reference& reference, const Profile& profile) {
  return profile.estimate.cycles / estimate(reference.total, reference.machine).cycles;
}

Finding slowdown_finding(const Profile& profile, const Reference& reference,
                         std::span<Finding* const> findings) {
  const auto ratio = ratio_to(reference, profile);
  auto values = growth_of(profile, reference);
  values.reference = reference.profile != nullptr ? reference.profile->variant : "";
  Finding finding{.rule = Rule::slowdown, .variant = profile.variant, .cause = reference.kind};
  finding.cost = ratio;
  const bool has_more_local_traffic = values.count.starts_with("local_");
  if (const auto* const cause =
          explanation_of(ratio, reference, has_more_local_traffic, findings)) {
    values.explaining_rule = cause->rule;
    values.explanation = cause->message;
    values.advice = cause->hint;
    finding.location = cause->location;
    finding.group = cause->group;
  } else {
    const auto growth = growth_by_line(profile, reference);
    finding.location = std::ranges::max_element(growth, {}, [](const auto& line) {
                         return std::pair(line.first.line > 0, line.second);
                       })->first;
  }
  finding.values = std::move(values);
  return make_finding(std::move(finding));
}

}  // namespace twinptx::cost
