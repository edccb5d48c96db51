#include "project/compare.h"

#include "diff/diff.h"
#include "project/listings.h"
#include "project/policy.h"
#include "project/survey.h"

namespace twinptx::project {
namespace {

// Between two builds by one compiler, the verdict says whether anything changed at all. Across
// compilers it is always "changed".
std::vector<KernelDiff> same_family_verdicts(const Built& built, const Examined& examined) {
  std::vector<KernelDiff> diffs;
  for (const auto& [left, right] : sides_to_diff(built.compilations, true)) {
    const auto& a = *built.compilations[left];
    const auto& b = *built.compilations[right];
    for (const auto& [name, members] : examined.pairings) {
      if (members[left] && members[right]) {
        auto diff = diff::diff_listings(ptx_listing(a, *members[left], ptx::Numbering::original),
                                        ptx_listing(b, *members[right], ptx::Numbering::original),
                                        Level::ptx);
        diffs.push_back({name, unit_name(*built.unit), built.arch, a.variant.name, b.variant.name,
                         diff.level, diff.code, diff.verdict, diff.added, diff.removed,
                         std::move(diff.causes)});
      }
    }
  }
  return diffs;
}

// Says in one line why a run that shows faults has passed.
void remark_on_specimens(Report& report) {
  constexpr std::size_t most_named = 3;
  Strings kernels;
  Strings rules;
  for (const auto& finding : report.findings) {
    if (finding.accepted.starts_with("expected")) {
      add_unique(kernels, finding.kernel);
      add_unique(rules, finding.rule);
    }
  }
  if (!kernels.empty()) {
    report.remarks.push_back(
        fmt::format("Faulty on purpose, and caught: {} ({}). The config expects these findings.",
                    kernels.size() <= most_named ? prose_list(kernels)
                                                 : count_of(std::ssize(kernels), "kernel"),
                    join(rules, ", ")));
  }
}

}  // namespace

Report compare(Session& session) {
  const auto plan = make_plan(session.request.inputs, session);
  auto report = survey("compare", plan, session, same_family_verdicts);
  apply_policy(session, report);
  remark_on_specimens(report);
  return report;
}

}  // namespace twinptx::project
