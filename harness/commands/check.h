// `twinptx check`: the rules and the goldens.
#pragma once

#include "model/report.h"
#include "workspace/workspace.h"

namespace twinptx::commands {

using workspace::Workspace;

struct CheckOptions {
  fs::path golden;  // empty for the config's folder, or else ptx-golden
  bool update = false;
  bool exact = false;
};

// An update writes nothing unless everything built.
Report check(const CheckOptions& options, const Workspace& workspace);

}  // namespace twinptx::commands
