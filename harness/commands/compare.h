// `twinptx compare`: facts side by side, and findings.
#pragma once

#include "model/report.h"
#include "workspace/workspace.h"

namespace twinptx::commands {

using workspace::Workspace;

Report compare(const Workspace& workspace);

}  // namespace twinptx::commands
