// Tells `policy`, which cannot see the workspace, what a run looked at.
#pragma once

#include "policy/policy.h"
#include "workspace/workspace.h"

namespace twinptx::pipeline {

policy::Scope scope_of(const workspace::Workspace& workspace, policy::UserFiles files);

}  // namespace twinptx::pipeline
