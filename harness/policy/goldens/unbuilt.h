// Finds the architectures and compilers that have goldens of a source which a run built, but not
// with them.
#pragma once

#include <set>
#include <vector>

#include "model/report.h"
#include "policy/goldens/coverage.h"

namespace twinptx::policy {

// Each is a warning. It is only listed as not checked where it may well be another job's: if the
// config names it, or it is another version of a compiler that was built. `used` are the folders
// that the snapshots were held against.
void report_unbuilt_goldens(const std::vector<Snapshot>& snapshots,
                            const std::set<golden::VariantFolder>& used, const Coverage& coverage,
                            Report& report);

}  // namespace twinptx::policy
