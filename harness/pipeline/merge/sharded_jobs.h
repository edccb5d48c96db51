// What only all the shards of a job can tell together.
#pragma once

#include <vector>

#include "pipeline/merge/merge.h"

namespace twinptx::pipeline {

// Only its failures and findings are set.
Report judge_sharded_jobs(const std::vector<SavedReport>& pieces);

}  // namespace twinptx::pipeline
