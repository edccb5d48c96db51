// What all uses of external tools share: the cache, the -j limit and the time limit.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "support/process.h"
#include "toolchain/cache.h"

namespace twinptx::toolchain {

class Runner {
 public:
  Runner(int jobs, std::chrono::seconds timeout);

  // Waits for a free job, so parallel loops may nest. Messages come in the C locale.
  Outcome run(Command command);
  // Like run, and a status other than 0 throws.
  Outcome check(const Command& command);

  Cache& cache() { return cache_; }
  [[nodiscard]] int jobs() const { return jobs_; }

 private:
  int jobs_;
  std::chrono::seconds timeout_;
  // No std::counting_semaphore: that of libstdc++ 12 can miss a release (GCC bug 104928).
  int free_jobs_;
  std::mutex mutex_;
  std::condition_variable freed_;
  Cache cache_;
};

}  // namespace twinptx::toolchain
