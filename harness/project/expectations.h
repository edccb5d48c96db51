// The config's [[expect]] entries.
#pragma once

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

// An expected finding becomes a note, and one that is missing an `expectation` error. A report with
// cases is held to the expectations about run-time rules, and one with kernels to the others.
void apply_expectations(const Session& session, Report& report);

}  // namespace twinptx::project
