// The lock of the runtime's state. A thread may take it again while it holds it, and gives it up
// wholly while it waits.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace twinptx::runtime::cudart {

// A process has one.
class ProcessLock {
 public:
  void lock() {
    if (depth()++ == 0) {
      mutex_.lock();
    }
  }
  void unlock() {
    if (--depth() == 0) {
      mutex_.unlock();
    }
  }

  // These need the lock. A wait ends with the time, with `notify`, or for no reason.
  void notify() { changed_.notify_all(); }
  void wait_until(std::chrono::steady_clock::time_point time) { changed_.wait_until(mutex_, time); }

 private:
  static int& depth() {
    thread_local int held = 0;
    return held;
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
};

}  // namespace twinptx::runtime::cudart
