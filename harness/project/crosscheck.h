// `twinptx crosscheck`: runs every variant's cases or whole programs, and compares the results.
#pragma once

#include "project/execution.h"

namespace twinptx::project {

Report crosscheck(const RunOptions& options, Session& session);

}  // namespace twinptx::project
