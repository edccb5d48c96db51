// The one parallel loop.
#pragma once

#include <cstddef>
#include <functional>

namespace twinptx {

// Calls body(0) to body(count - 1) on up to `jobs` threads. After an exception no further index
// starts, and the first exception is thrown again here.
void parallel_for(std::size_t count, int jobs, const std::function<void(std::size_t)>& body);

// The number of processors that this process may use.
int default_jobs();

}  // namespace twinptx
