// The threads that all parallel loops of a run share.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace twinptx {

// Loops may nest, and still no more than `threads` bodies run at once, the caller's included. A
// free thread takes its next index from the oldest loop that has one, so an inner loop is shared
// only once the loops around it have nothing left to start.
class ThreadPool {
 public:
  using Body = std::function<void(std::size_t)>;

  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls body(0) to body(count - 1). After an exception no further index starts, and that of the
  // lowest index is thrown again here. Call it from one thread, or from a body.
  void parallel_for(std::size_t count, const Body& body);

 private:
  struct Loop;
  using Lock = std::unique_lock<std::mutex>;

  void run_next_index(Loop& loop, Lock& lock);
  void help_or_wait(Lock& lock);
  void work();

  std::size_t most_workers_;
  std::mutex mutex_;
  std::condition_variable changed_;   // a loop opened or finished, or the pool is closing
  std::list<Loop*> open_loops_;       // those with an index left to start, oldest first
  std::vector<std::thread> workers_;  // started when a loop can use them
  std::size_t idle_threads_ = 0;
  bool is_closing_ = false;
};

// The number of processors that this process may use.
int default_jobs();

}  // namespace twinptx
