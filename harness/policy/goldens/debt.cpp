#include "policy/goldens/debt.h"

#include <map>

#include "policy/goldens/ratchet.h"
#include "policy/policy.h"
#include "policy/selection.h"

namespace twinptx::policy {

void leave_out_excused_debt(const Scope& scope, const Report& report,
                            std::vector<Snapshot>& snapshots) {
  if (report.findings.empty()) {
    return;
  }
  Report judged{.command = report.command};
  judged.variants = report.variants;
  judged.kernels = report.kernels;
  judged.findings = report.findings;
  apply_judgements(scope, judged);
  std::map<Place, std::vector<const Finding*>> by_place;
  for (const auto& finding : judged.findings) {
    by_place[place_of(finding)].push_back(&finding);
  }
  for (auto& snapshot : snapshots) {
    for (auto& [kernel, facts] : snapshot.golden.facts) {
      const Place place{kernel, snapshot.source, snapshot.key.arch, snapshot.variant};
      golden::recount_debt(by_place[place], facts);
    }
  }
}

void add_costs(std::map<Place, CostAgainstGolden> costs, std::span<const Finding> findings,
               std::vector<Snapshot>& snapshots) {
  std::map<Place, golden::FactValues*> facts_at;
  for (auto& snapshot : snapshots) {
    for (auto& [kernel, facts] : snapshot.golden.facts) {
      const Place place{kernel, snapshot.source, snapshot.key.arch, snapshot.variant};
      facts_at[place] = &facts;
      if (auto cost = costs.extract(place)) {
        snapshot.golden.work[kernel] = cost.mapped().work;
        snapshot.costs[kernel] = std::move(cost.mapped());
      }
    }
  }
  for (const auto& finding : findings) {
    const auto facts = facts_at.find(place_of(finding));
    if (facts != facts_at.end() && finding.severity != Severity::note && golden::is_debt(finding)) {
      golden::add_debt(finding, *facts->second);
    }
  }
}

}  // namespace twinptx::policy
