// `twinptx fix`: edits that have passed a trial, as a patch or in the files.
#pragma once

#include "model/report.h"
#include "workspace/workspace.h"

namespace twinptx::commands {

struct FixRequest {
  bool applies = false;
  bool is_unsafe = false;
  std::optional<int> budget;
  std::string tolerance;
};

Report fix(const FixRequest& request, const workspace::Workspace& workspace);

}  // namespace twinptx::commands
