// Decides when the device's backlog is worked off, and runs host functions on threads of their own.
//
// Work should be done in the order of the calls, so that two runs of a program are alike. So the
// thread that starts a host function waits for it, as long as its patience lasts. A function that
// outlasts that may be waiting for this very thread, which therefore goes on. The work behind such
// a function, or behind a kernel that has paused, is done when the host waits or asks for it. In
// case the host watches memory instead, a background thread does it once its patience has run out
// too.
//
// Patience halves each time, so that a program which does this often loses little time by it.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/core/backlog.h"

namespace twinptx::runtime::cudart {

// All members need the process's lock, and all but the first two may give it up for a while.
class Pacer {
 public:
  // Reaches the mark when the function has returned.
  void start_host_function(std::function<void()> function, std::shared_ptr<Mark> returned);
  // Makes sure that a backlog is worked off even if the program makes no more calls.
  void watch_backlog();

  // Follows the call that may have started a host function.
  void await_host_function();
  // Does all the work that can be done now. Returns whether there was any.
  bool catch_up();
  // For a call that cannot return before more work is done.
  void await_progress();
  // At the program's exit. Throws if work on the GPU is left that cannot be done.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  bool newest_function_returns();
  bool resume_kernel();
  void give_up_on_host(bool host_waits_alone);
  void run_in_background();
  void lose_patience();

  // No round number, so that a function which sleeps for one is on the same side of it in each run.
  Clock::duration patience_ = std::chrono::milliseconds(1400);
  std::shared_ptr<const Mark> newest_function_;  // until a thread has waited for it
  Clock::time_point last_change_;                // when the backlog was last seen to move
  std::optional<Clock::time_point> idle_since_;  // of the paused kernel
  bool has_background_thread_ = false;
};

// Whether the calling thread is running a host function.
bool is_in_host_function();

}  // namespace twinptx::runtime::cudart
