// `twinptx compare`: facts side by side, and findings.
#pragma once

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

Report compare(Session& session);

}  // namespace twinptx::project
