// `twinptx crosscheck`: runs every variant's cases, and compares what they recorded.
#pragma once

#include <string>

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

struct CrosscheckOptions {
  std::string on = "auto";
  Strings arguments;  // for each test binary
};

Report crosscheck(const CrosscheckOptions& options, Session& session);

}  // namespace twinptx::project
