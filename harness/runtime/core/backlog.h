// The work that streams have been given and cannot do yet.
//
// As a rule there is none: a step is done when it is added. Only a host function that has not
// returned, or a kernel that has paused to wait for the host, holds up the steps behind it. Those
// then wait until the owner calls run_next, so their order does not depend on a thread's timing.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "emulator/device.h"
#include "runtime/core/handles.h"

namespace twinptx::runtime {

// A point in a stream, or the return of a host function.
struct Mark {
  bool is_reached = false;
  emulator::Event order;  // this and the next are set when it is reached
  std::chrono::steady_clock::time_point time;
};

struct Step {
  std::function<void()> run;
  bool needs_gpu = false;  // which a paused kernel keeps to itself
  bool is_inspection = false;
  std::shared_ptr<const Mark> awaited;
};

class Backlog {
 public:
  void add(StreamId stream, Step step);
  // Of the steps that are ready, runs the one that was added first. False if there is none.
  bool run_next();

  // A kernel of this stream has paused, or has ended after a pause.
  void pause(StreamId stream);
  void end_pause();

  [[nodiscard]] bool empty() const { return queues_.empty() && !paused_; }
  [[nodiscard]] bool holds(StreamId stream) const {
    return queues_.contains(stream) || paused_ == stream;
  }
  // Whether a step that needs the GPU is left.
  [[nodiscard]] bool holds_gpu_work() const;
  // Whether such a step would run at once in this stream.
  bool claim_gpu(StreamId stream);
  // Whether the paused kernel has held up work that would have run beside it on a GPU.
  [[nodiscard]] bool pause_holds_up_others() const { return pause_holds_up_others_; }

 private:
  struct Entry {
    std::uint64_t number = 0;
    Step step;
  };

  bool is_ready(StreamId stream, const Step& step);
  std::optional<StreamId> next_stream();

  std::map<StreamId, std::deque<Entry>> queues_;  // none is empty
  std::uint64_t added_ = 0;
  std::optional<StreamId> paused_;
  std::optional<StreamId> just_resumed_;
  bool pause_holds_up_others_ = false;
};

}  // namespace twinptx::runtime
