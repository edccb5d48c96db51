// `twinptx report`: one report from the saved ones of several shards and jobs.
#pragma once

#include "model/report.h"
#include "workspace/workspace.h"

namespace twinptx::commands {

using workspace::Workspace;

// A file that cannot be read is a failure, and does not hide what the others hold.
Report merge_saved_reports(const Strings& files, const Workspace& workspace);

}  // namespace twinptx::commands
