// Asynchronous copies to shared memory. The bytes are read at once and arrive as late as the
// program allows, so that a missing wait shows.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// For a copy in Warp::copies whose targets and data have been filled in.
void start_async_copy(Warp& warp, AsyncCopy& copy);
// Closes each lane's open batch of copies.
void commit_async_copies(Warp& warp, Mask lanes);
// Completes all of a lane's closed batches but the latest `pending`.
void wait_for_async_copies(Warp& warp, Mask lanes, std::int64_t pending);
// Completes all, the open batch too.
void finish_async_copies(Warp& warp, Mask lanes);

}  // namespace twinptx::emulator
