// One report from those of several shards and jobs.
#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "policy/scope.h"

namespace twinptx::pipeline {

struct SavedReport {
  std::string name;  // of its file
  Report report;
};

// A missing shard is a failure in the result. Variants that met in no job are compared here, and
// severities and waivers apply to what that finds. One whole report stays as it is.
Report merge_reports(std::vector<SavedReport> pieces, const policy::Scope& scope);

}  // namespace twinptx::pipeline
