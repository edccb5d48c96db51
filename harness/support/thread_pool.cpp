#include "support/thread_pool.h"

#include <sched.h>

#include <cassert>
#include <exception>

#include "support/interrupt.h"

namespace twinptx {

struct ThreadPool::Loop {
  const Body* body = nullptr;
  std::size_t count = 0;
  std::size_t next = 0;
  std::size_t running = 0;
  std::exception_ptr failure;
  std::size_t failed_index = 0;
};

ThreadPool::ThreadPool(int threads) : most_workers_(static_cast<std::size_t>(threads - 1)) {
  assert(threads >= 1);
}

ThreadPool::~ThreadPool() {
  {
    const Lock lock(mutex_);
    assert(open_loops_.empty());
    is_closing_ = true;
  }
  changed_.notify_all();
  for (auto& worker : workers_) {
    worker.join();
  }
}

void ThreadPool::parallel_for(std::size_t count, const Body& body) {
  if (count == 0) {
    return;
  }
  Lock lock(mutex_);
  for (auto threads = idle_threads_ + 1; threads < count && workers_.size() < most_workers_;
       ++threads) {
    workers_.emplace_back([this] { work(); });
  }
  Loop loop{.body = &body, .count = count};
  open_loops_.push_back(&loop);
  changed_.notify_all();
  while (loop.next < loop.count) {
    run_next_index(loop, lock);
  }
  // Another thread joined this loop only when no older one was open. So any loop that we help with
  // is younger, and no two threads can wait for each other.
  while (loop.running > 0) {
    help_or_wait(lock);
  }
  if (loop.failure) {
    std::rethrow_exception(loop.failure);
  }
}

void ThreadPool::run_next_index(Loop& loop, Lock& lock) {
  assert(lock.owns_lock() && loop.next < loop.count);
  const auto index = loop.next++;
  ++loop.running;
  if (loop.next == loop.count) {
    open_loops_.remove(&loop);
  }
  lock.unlock();
  std::exception_ptr failure;
  try {
    throw_if_interrupted();
    (*loop.body)(index);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure && (!loop.failure || index < loop.failed_index)) {
    loop.failure = failure;
    loop.failed_index = index;
    loop.next = loop.count;
    open_loops_.remove(&loop);
  }
  --loop.running;
  if (loop.running == 0 && loop.next == loop.count) {
    changed_.notify_all();
  }
}

void ThreadPool::help_or_wait(Lock& lock) {
  if (!open_loops_.empty()) {
    run_next_index(*open_loops_.front(), lock);
    return;
  }
  ++idle_threads_;
  changed_.wait(lock);
  --idle_threads_;
}

void ThreadPool::work() {
  Lock lock(mutex_);
  while (!is_closing_) {
    help_or_wait(lock);
  }
}

int default_jobs() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return 1;
  }
  return CPU_COUNT(&allowed);
}

}  // namespace twinptx
