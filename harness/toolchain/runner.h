// What all uses of external tools share: the cache, the threads, and the limits on jobs and time.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "support/process.h"
#include "support/thread_pool.h"
#include "toolchain/cache/cache.h"

namespace twinptx::toolchain {

class Runner {
 public:
  Runner(int jobs, std::chrono::seconds timeout,
         const fs::path& cache_folder = default_cache_folder());

  // Waits for a free job. Messages come in the C locale.
  Outcome run(Command command);
  // Like run, and a status other than 0 throws.
  Outcome check(const Command& command);

  // For all tools that it runs.
  void set_variable(const std::string& name, const std::string& value) { variables_[name] = value; }

  Cache& cache() { return cache_; }
  // Has a thread for each job.
  ThreadPool& pool() { return pool_; }

 private:
  std::chrono::seconds timeout_;
  std::map<std::string, std::string> variables_{{"LC_ALL", "C"}};
  // No std::counting_semaphore: that of libstdc++ 12 can miss a release (GCC bug 104928).
  int free_jobs_;
  std::mutex mutex_;
  std::condition_variable freed_;
  Cache cache_;
  ThreadPool pool_;
};

}  // namespace twinptx::toolchain
