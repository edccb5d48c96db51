#include "policy/figures.h"

#include <algorithm>

namespace twinptx::policy {

Figures::Figures(const Report& report) {
  for (const auto& finding : report.findings) {
    if (finding.rule == Rule::register_spill) {
      spilled_bytes_[place_of(finding)] = finding.bytes;
    }
  }
}

Figure Figures::of(Fact fact, const Place& place, const KernelFacts& facts) const {
  if (!facts.incomplete.empty()) {
    return std::nullopt;
  }
  const auto value = fact_value(facts, fact);
  const auto spilled = spilled_bytes_.find(place);
  if (fact == Fact::spill_store_bytes && value && spilled != spilled_bytes_.end()) {
    return std::max(*value, spilled->second);
  }
  return value;
}

}  // namespace twinptx::policy
