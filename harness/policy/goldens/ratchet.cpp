#include "policy/goldens/ratchet.h"

#include <cassert>

namespace twinptx::golden {
namespace {

Figure lookup(const FactValues& values, std::string_view name) {
  const auto found = values.find(name);
  if (found == values.end()) {
    return std::nullopt;
  }
  return found->second;
}

Figure lookup(const FactValues& values, Fact fact) { return lookup(values, name_of(fact)); }

std::string debt_key(const Finding& finding) {
  return fmt::format("accepts.{}", name_of(finding.rule));
}

// Marks a fact that the cubin left out, so that its absence is not taken for damage.
std::string unknown_key(Fact fact) { return fmt::format("unknown.{}", name_of(fact)); }

// Whether the golden had every fact of this group when it was written.
bool had_group(const FactValues& golden, FactGroup group) {
  if (group == FactGroup::none || group == FactGroup::operations) {
    return false;
  }
  if (group == FactGroup::cubin) {
    return true;
  }
  return std::ranges::any_of(fact_table(), [&](const FactInfo& info) {
    return info.group == group && lookup(golden, info.fact);
  });
}

FactChange change_of(Fact fact, const FactValues& golden, const FactValues& now) {
  FactChange change{fact, lookup(golden, fact), lookup(now, fact)};
  if (const auto fallback = fact_info(fact).fallback; !change.after && fallback) {
    change.after = lookup(now, *fallback);
  }
  return change;
}

Figure operation_value(const FactValues& values, Fact fact) {
  if (knows_operations(values)) {
    return lookup(values, fact).value_or(0);
  }
  const auto is_there = [&](Fact other) { return lookup(values, other).has_value(); };
  if (std::ranges::any_of(fact_info(fact).implied_by, is_there)) {
    return 1;
  }
  return std::nullopt;
}

void compare_operations(Fact fact, const FactValues& golden, const FactValues& now,
                        GoldenOf version, Drift& drift) {
  const FactChange change{fact, operation_value(golden, fact), operation_value(now, fact)};
  if (!change.before || !change.after || change.before == change.after) {
    return;
  }
  const bool is_count = fact_info(fact).worse == Worse::either;
  if (is_count && version == GoldenOf::another_version && change.before > 0 && change.after > 0) {
    return;
  }
  auto& changes = is_past(fact, *change.after, *change.before) ? drift.worse : drift.better;
  changes.push_back(change);
}

bool is_left_out(Fact fact, std::int64_t value) {
  return value == 0 && fact_info(fact).group == FactGroup::operations && fact != Fact::has_effects;
}

// For a fact that the golden or the kernel lacks.
bool is_loss(const FactChange& change) {
  assert(!change.before || !change.after);
  const auto& info = fact_info(change.fact);
  if (change.before) {
    return !info.may_be_absent;
  }
  // A golden that could not know a cost accepts none of it. A fact of no group may be newer than
  // the golden, or be a stack that recursion had hidden, and neither is a loss.
  return info.group != FactGroup::none && info.worse == Worse::more && change.after > 0;
}

}  // namespace

FactValues golden_facts(const KernelFacts& facts, const std::vector<Finding*>& findings) {
  FactValues values;
  for (const auto fact : facts_in_goldens()) {
    if (const auto value = fact_value(facts, fact); value && !is_left_out(fact, *value)) {
      values.emplace(name_of(fact), *value);
    }
  }
  for (const auto* finding : findings) {
    if (finding->severity != Severity::note) {
      ++values[debt_key(*finding)];
    }
  }
  for (const auto fact : facts_in_goldens()) {
    if (fact_info(fact).group == FactGroup::cubin && !fact_value(facts, fact)) {
      values.emplace(unknown_key(fact), 1);
    }
  }
  return values;
}

std::vector<Fact> lost_facts(const FactValues& golden, const FactValues& now) {
  std::vector<Fact> lost;
  for (const auto fact : facts_in_goldens()) {
    const bool is_recorded = lookup(golden, fact) || lookup(golden, unknown_key(fact));
    if (lookup(now, fact) && !is_recorded && had_group(golden, fact_info(fact).group)) {
      lost.push_back(fact);
    }
  }
  return lost;
}

bool knows_operations(const FactValues& values) {
  return lookup(values, Fact::has_effects).has_value();
}

Drift compare_facts(const FactValues& golden, const FactValues& now, GoldenOf version) {
  Drift drift;
  for (const auto fact : facts_in_goldens()) {
    if (fact_info(fact).group == FactGroup::operations) {
      compare_operations(fact, golden, now, version, drift);
      continue;
    }
    const auto change = change_of(fact, golden, now);
    if (!change.before || !change.after) {
      if (is_loss(change)) {
        drift.worse.push_back(change);
      }
    } else if (is_past(fact, *change.after, *change.before)) {
      drift.worse.push_back(change);
    } else if (change.after != change.before) {
      drift.better.push_back(change);
    }
  }
  return drift;
}

void accept_known_findings(const FactValues& golden, const FactValues& now,
                           const std::vector<Finding*>& findings) {
  for (auto* finding : findings) {
    const auto key = debt_key(*finding);
    if (lookup(now, key) <= lookup(golden, key).value_or(0)) {
      accept(*finding, AcceptedBy::golden);
    }
  }
}

}  // namespace twinptx::golden
