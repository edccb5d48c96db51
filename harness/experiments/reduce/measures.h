// Chooses a figure, which grep can take from the PTX or from ptxas's log, that shows a finding.
#pragma once

#include "experiments/reduce/fault.h"
#include "model/bug_report.h"

namespace twinptx::experiments::reduce {

// `folder` holds bad.ptx, good.ptx, bad.log and good.log. Nothing if no figure that bears on the
// finding tells them apart.
std::optional<Measure> choose_measure(const Finding& finding, const fs::path& folder,
                                      const Workspace& workspace);

}  // namespace twinptx::experiments::reduce
