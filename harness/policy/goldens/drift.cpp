#include "policy/goldens/drift.h"

#include "model/cost.h"

namespace twinptx::policy {

bool loses_safety(const std::vector<FactChange>& worse) {
  // With no new fence or atomic to bring them, these are what is left of a stronger order.
  const auto is_of_order = [](const FactChange& change) {
    return change.fact == Fact::acquires || change.fact == Fact::releases;
  };
  if (!worse.empty() && std::ranges::all_of(worse, is_of_order)) {
    return true;
  }
  return std::ranges::any_of(worse, [](const FactChange& change) {
    const bool is_effect = change.fact == Fact::has_effects || change.fact == Fact::reads_memory ||
                           change.fact == Fact::writes_memory;
    const bool has_lost_every_access =
        change.after == 0 &&
        (change.fact == Fact::widest_load_bits || change.fact == Fact::widest_store_bits);
    return is_effect || has_lost_every_access ||
           (fact_info(change.fact).worse == Worse::either && change.after < change.before);
  });
}

Severity severity_of(const std::vector<FactChange>& worse, const CostAgainstGolden& cost) {
  // The work of printf and malloc is the driver's, and is not counted.
  const auto is_unmeasured = [&](const FactChange& change) {
    return !change.after || change.fact == Fact::has_system_calls ||
           is_in(change.fact, cost.unreached);
  };
  const bool is_harmless = cost.ratio && *cost.ratio < least_felt_ratio && !loses_safety(worse) &&
                           std::ranges::none_of(worse, is_unmeasured);
  return is_harmless ? Severity::warning : Severity::error;
}

void excuse_slowdown(Finding& finding, const CostAgainstGolden& cost) {
  constexpr double no_change = 1.02;
  if (finding.rule == Rule::slowdown && cost.ratio && *cost.ratio <= no_change) {
    finding.severity = std::min(finding.severity, Severity::warning);
  }
}

}  // namespace twinptx::policy
