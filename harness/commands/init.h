// `twinptx init`: a commented config and the first goldens, in the current folder.
#pragma once

#include "model/report.h"
#include "workspace/workspace.h"

namespace twinptx::commands {

using workspace::Workspace;

// Writes the config. Returns a request in which only the config speaks, as it will in CI.
workspace::Request init_config(const workspace::Request& asked);

// `workspace` is opened from that request.
Report init_goldens(const Workspace& workspace);

}  // namespace twinptx::commands
