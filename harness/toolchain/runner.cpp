#include "toolchain/runner.h"

namespace twinptx::toolchain {

Runner::Runner(int jobs, std::chrono::seconds timeout, const fs::path& cache_folder)
    : timeout_(timeout), free_jobs_(jobs), cache_(cache_folder, default_cache_cap()), pool_(jobs) {}

Outcome Runner::run(Command command) {
  command.timeout = timeout_;
  command.environment.insert(variables_.begin(), variables_.end());
  {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [this] { return free_jobs_ > 0; });
    --free_jobs_;
  }
  const std::unique_ptr<Runner, void (*)(Runner*)> job(this, [](Runner* runner) {
    const std::scoped_lock lock(runner->mutex_);
    ++runner->free_jobs_;
    runner->freed_.notify_one();
  });
  return run_process(command);
}

Outcome Runner::check(const Command& command) {
  auto outcome = run(command);
  if (outcome.status != 0) {
    throw process_error(command, outcome);
  }
  return outcome;
}

}  // namespace twinptx::toolchain
