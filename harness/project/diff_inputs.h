// `twinptx diff`: one input under two variants, or two inputs.
#pragma once

#include <optional>

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

Report diff_inputs(std::optional<Level> level, Session& session);

}  // namespace twinptx::project
