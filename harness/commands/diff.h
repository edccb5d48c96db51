// `twinptx diff`: one input under two variants, or two inputs.
#pragma once

#include <optional>

#include "model/report.h"
#include "workspace/workspace.h"

namespace twinptx::commands {

using workspace::Workspace;

Report diff(std::optional<Level> level, const Workspace& workspace);

}  // namespace twinptx::commands
