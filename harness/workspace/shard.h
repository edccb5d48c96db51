// --shard I/N: each of N machines plans the whole job, and builds its own share.
#pragma once

#include <string>

#include "workspace/plan.h"

namespace twinptx::workspace {

// Drops the targets of the other shards. Does nothing unless the request names a shard.
void keep_own_shard(Plan& plan, const Workspace& workspace);

}  // namespace twinptx::workspace
