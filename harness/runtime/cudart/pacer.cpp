#include "runtime/cudart/pacer.h"

#include <thread>
#include <utility>

#include "runtime/common/stop.h"
#include "runtime/cudart/process.h"
#include "support/error.h"
#include "support/files.h"

namespace twinptx::runtime::cudart {
namespace {

constexpr std::chrono::milliseconds least_patience{2};
constexpr std::chrono::milliseconds polling_interval{1};
// For what may never happen, where the emulator cannot tell.
constexpr std::chrono::seconds longest_wait{10};

thread_local bool runs_host_function = false;

void sleep_unlocked() {
  process().mutex.wait_until(std::chrono::steady_clock::now() + polling_interval);
}

std::size_t thread_count() { return list_folder("/proc/self/task").size(); }

}  // namespace

bool is_in_host_function() { return runs_host_function; }

void Pacer::lose_patience() {
  patience_ = std::max<Clock::duration>(patience_ / 2, least_patience);
}

void Pacer::start_host_function(std::function<void()> function, std::shared_ptr<Mark> returned) {
  newest_function_ = returned;
  std::thread([this, call = std::move(function), mark = std::move(returned)] {
    runs_host_function = true;
    call();
    const std::scoped_lock lock(process().mutex);
    mark->is_reached = true;
    last_change_ = Clock::now();
    process().mutex.notify();
  }).detach();
}

// False if none was started.
bool Pacer::newest_function_returns() {
  const auto returned = std::exchange(newest_function_, nullptr);
  if (!returned) {
    return false;
  }
  const auto deadline = Clock::now() + patience_;
  while (!returned->is_reached && Clock::now() < deadline) {
    process().mutex.wait_until(deadline);
  }
  if (!returned->is_reached) {
    lose_patience();
  }
  return returned->is_reached;
}

void Pacer::await_host_function() {
  if (newest_function_returns()) {
    catch_up();
  }
}

// A deadlock is the kernel's own only if nothing else could have ended its wait on a GPU.
void Pacer::give_up_on_host(bool host_waits_alone) {
  auto& device = the_device();
  const auto name = device.paused_kernel()->info.name;
  const bool holds_up_others = device.backlog().pause_holds_up_others();
  idle_since_.reset();
  device.resume_kernel(/*may_pause=*/false);
  if (device.fault() != Status::deadlock) {
    return;
  }
  if (holds_up_others) {
    throw Error(
        "kernel {} waits for a change in host memory, and the emulator cannot run the work of "
        "other streams beside it",
        name)
        .hint("run this program on a GPU");
  }
  if (!host_waits_alone) {
    throw Error("kernel {} has waited {} seconds for the host to change memory", name,
                longest_wait.count())
        .hint("if the host is right to take longer, run this program on a GPU");
  }
}

// Returns whether it got any further.
bool Pacer::resume_kernel() {
  if (the_device().resume_kernel(/*may_pause=*/true) != emulator::Pause::idle) {
    idle_since_.reset();
    last_change_ = Clock::now();
    return true;
  }
  if (!idle_since_) {
    idle_since_ = Clock::now();
  }
  if (Clock::now() - *idle_since_ < longest_wait) {
    return false;
  }
  give_up_on_host(/*host_waits_alone=*/false);
  return true;
}

bool Pacer::catch_up() {
  auto& device = the_device();
  bool has_moved = device.paused_kernel() != nullptr && resume_kernel();
  while (device.run_next_step()) {
    has_moved = true;
    last_change_ = Clock::now();
    newest_function_returns();
  }
  save_journal_if_changed();
  return has_moved;
}

void Pacer::await_progress() {
  const bool has_moved = catch_up();
  const std::size_t own_threads = has_background_thread_ ? 2 : 1;
  if (the_device().paused_kernel() != nullptr && thread_count() == own_threads) {
    give_up_on_host(/*host_waits_alone=*/true);
    catch_up();
  } else if (!has_moved || the_device().paused_kernel() != nullptr) {
    sleep_unlocked();
  }
}

void Pacer::run_in_background() {
  const std::scoped_lock lock(process().mutex);
  const CallScope scope;
  // While it has work, a kernel is not kept waiting between its pauses.
  bool is_busy = false;
  while (!the_device().backlog().empty()) {
    if (is_busy || Clock::now() - last_change_ >= patience_) {
      const bool was_busy = std::exchange(is_busy, catch_up());
      if (is_busy && !was_busy) {
        lose_patience();
      }
    }
    sleep_unlocked();
  }
  has_background_thread_ = false;
}

void Pacer::watch_backlog() {
  const auto& device = process().device;
  if (has_background_thread_ || !device || device->backlog().empty() || is_forked()) {
    return;
  }
  has_background_thread_ = true;
  last_change_ = Clock::now();
  std::thread([this] { guarded([&] { run_in_background(); }); }).detach();
}

void Pacer::finish() {
  // A host function that ends the program never returns.
  if (is_in_host_function()) {
    return;
  }
  const CallScope scope;
  last_change_ = Clock::now();
  while (process().device && the_device().backlog().holds_gpu_work()) {
    if (the_device().paused_kernel() == nullptr && Clock::now() - last_change_ > longest_wait) {
      throw Error("the program ended with work that still waits for a host function to return")
          .hint("let the function return, and call cudaDeviceSynchronize before the end");
    }
    await_progress();
  }
}

}  // namespace twinptx::runtime::cudart
