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

}  // namespace twinptx::policy
