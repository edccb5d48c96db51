#include "policy/goldens/ratchet.h"

#include <cassert>

#include "model/operation.h"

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

std::string debt_key(const OpenEnum<Rule>& rule) {
  return fmt::format("accepts.{}", name_of(rule));
}

// For a rule that gives a kernel one finding, however many lines divide or bytes spill.
std::string debt_size_key(const OpenEnum<Rule>& rule) {
  return fmt::format("size.{}", name_of(rule));
}

// Whether the golden has as much of the rule's debt as the kernel has now.
bool has_room_for(const OpenEnum<Rule>& rule, const FactValues& golden, const FactValues& now) {
  const auto old_size = lookup(golden, debt_size_key(rule));
  return lookup(now, debt_key(rule)) <= lookup(golden, debt_key(rule)) &&
         (!old_size || lookup(now, debt_size_key(rule)) <= old_size);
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
  if (change.before || !lookup(now, fact)) {
    return change;
  }
  // A kernel whose only accesses were asynchronous is held to their width.
  if (fact == Fact::narrowest_load_bits) {
    change.before = lookup(golden, Fact::narrowest_async_load_bits);
  } else if (fact == Fact::narrowest_store_bits && lookup(golden, Fact::has_bulk_stores)) {
    change.before = bulk_copy_bits;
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

// An atomic or a constant may be all that is left of what a kernel read and wrote.
bool lost_every_access(const FactChange& change, const FactValues& golden, const FactValues& now) {
  if (!change.before || !knows_operations(golden) || !knows_operations(now)) {
    return false;
  }
  if (change.fact == Fact::widest_load_bits) {
    return lookup(now, Fact::reads_memory) && !lookup(now, Fact::widest_load_bits_with_generic);
  }
  return change.fact == Fact::widest_store_bits && lookup(now, Fact::has_effects) > 0 &&
         !lookup(now, Fact::widest_store_bits_with_generic) && !lookup(now, Fact::has_bulk_stores);
}

// A golden from before the facts of operations gives a recursive kernel the stack of its own frame.
bool was_unbounded_stack(const FactChange& change, const FactValues& golden) {
  const bool had_ptx = lookup(golden, Fact::has_calls).has_value();
  return change.fact == Fact::stack_bytes && !knows_operations(golden) &&
         (golden.contains(debt_key(Rule::local_memory)) || !had_ptx) &&
         change.before == lookup(golden, Fact::frame_bytes);
}

}  // namespace

bool is_debt(const Finding& finding) {
  const bool is_new_trouble =
      rule_info(finding.rule).origin == RuleOrigin::run_time && finding.is_regression;
  return finding.rule != Rule::result_changed && finding.cause != Cause::base && !is_new_trouble;
}

void add_debt(const Finding& finding, FactValues& values) {
  ++values[debt_key(finding.rule)];
  if (finding.rule == Rule::slow_division || finding.rule == Rule::register_spill) {
    values[debt_size_key(finding.rule)] += finding.bytes;
  }
}

FactValues golden_facts(const KernelFacts& facts, const std::vector<Finding*>& findings) {
  FactValues values;
  for (const auto fact : facts_in_goldens()) {
    if (const auto value = fact_value(facts, fact); value && !is_left_out(fact, *value)) {
      values.emplace(name_of(fact), *value);
    }
  }
  // Where the stack has no known size, its arrays stand in for it.
  if (!facts.stack_bytes && facts.depot_bytes) {
    values.emplace(name_of(Fact::depot_bytes), *facts.depot_bytes);
  }
  for (const auto fact : {Fact::synchronizing_instructions, Fact::recursive_frame_bytes}) {
    if (const auto value = fact_value(facts, fact); value > 0) {
      values.emplace(name_of(fact), *value);
    }
  }
  for (const auto* finding : findings) {
    if (finding->severity != Severity::note) {
      add_debt(*finding, values);
    }
  }
  for (const auto fact : facts_in_goldens()) {
    if (fact_info(fact).group == FactGroup::cubin && !fact_value(facts, fact)) {
      values.emplace(unknown_key(fact), 1);
    }
  }
  return values;
}

void recount_debt(const std::vector<const Finding*>& findings, FactValues& values) {
  const auto counted = values;
  std::erase_if(values, [](const auto& entry) {
    return entry.first.starts_with("accepts.") || entry.first.starts_with("size.");
  });
  for (const auto* finding : findings) {
    if (finding->severity != Severity::note && is_debt(*finding) &&
        counted.contains(debt_key(finding->rule))) {
      add_debt(*finding, values);
    }
  }
}

Strings rules_with_more_debt(const FactValues& golden, const FactValues& now) {
  Strings rules;
  for (const auto& [name, count] : now) {
    const auto id = after(name, "accepts.");
    if (name.starts_with("accepts.") && !has_room_for(OpenEnum<Rule>::from_name(id), golden, now)) {
      rules.emplace_back(id);
    }
  }
  return rules;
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

bool has_unwatched_stack(const FactValues& values) {
  return lookup(values, Fact::frame_bytes) && !lookup(values, Fact::stack_bytes) &&
         !lookup(values, Fact::depot_bytes);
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
      if (lost_every_access(change, golden, now)) {
        drift.worse.push_back({fact, change.before, 0});
      } else if (is_loss(change) && !was_unbounded_stack(change, golden)) {
        drift.worse.push_back(change);
      }
    } else if (is_past(fact, *change.after, *change.before)) {
      drift.worse.push_back(change);
    } else if (change.after != change.before) {
      drift.better.push_back(change);
    }
  }
  for (const auto fact : {Fact::depot_bytes, Fact::recursive_frame_bytes}) {
    if (const auto change = change_of(fact, golden, now);
        change.before && change.after > change.before) {
      drift.worse.push_back(change);
    }
  }
  if (const auto instructions = change_of(Fact::synchronizing_instructions, golden, now);
      instructions.after < instructions.before && instructions.after &&
      version == GoldenOf::this_version) {
    drift.doubtful.push_back(instructions);
  }
  return drift;
}

void accept_known_findings(const FactValues& golden, const FactValues& now,
                           const std::vector<Finding*>& findings) {
  for (auto* finding : findings) {
    // Findings that no golden counts, such as that of a lost expectation, have no key.
    const bool is_counted = now.contains(debt_key(finding->rule)) && is_debt(*finding);
    // Such a golden took any frame for that of an `assert`, and its size gates by itself.
    const bool was_excused = !knows_operations(golden) && finding->rule == Rule::local_memory &&
                             finding->cause == Cause::unexplained &&
                             lookup(now, Fact::frame_bytes) <= lookup(golden, Fact::frame_bytes);
    if (is_counted && (has_room_for(finding->rule, golden, now) || was_excused)) {
      accept(*finding, AcceptedBy::golden);
    }
  }
}

}  // namespace twinptx::golden
