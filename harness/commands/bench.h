// `twinptx bench`: times cases on the GPU under each variant.
#pragma once

#include <optional>

#include "model/report.h"
#include "pipeline/programs/timing.h"
#include "workspace/workspace.h"

namespace twinptx::commands {

using pipeline::BenchOptions;
using workspace::Workspace;

Report bench(const BenchOptions& options, const Workspace& workspace);

}  // namespace twinptx::commands
