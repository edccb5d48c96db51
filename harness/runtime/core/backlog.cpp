#include "runtime/core/backlog.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace twinptx::runtime {

// `step` is the first of its stream.
bool Backlog::is_ready(StreamId stream, const Step& step) {
  if (paused_ == stream || (step.awaited && !step.awaited->is_reached)) {
    return false;
  }
  if (paused_ && step.needs_gpu) {
    pause_holds_up_others_ = true;
    return false;
  }
  return true;
}

bool Backlog::claim_gpu(StreamId stream) {
  return !queues_.contains(stream) && is_ready(stream, {.needs_gpu = true});
}

void Backlog::add(StreamId stream, Step step) {
  if (!queues_.contains(stream) && is_ready(stream, step)) {
    step.run();
  } else {
    queues_[stream].push_back({++added_, std::move(step)});
  }
}

std::optional<StreamId> Backlog::next_stream() {
  // An Inspection of what a kernel did must come before any older work that has become ready.
  if (const auto resumed = std::exchange(just_resumed_, {});
      resumed && queues_.contains(*resumed) && queues_.at(*resumed).front().step.is_inspection) {
    return resumed;
  }
  std::optional<StreamId> oldest;
  auto oldest_number = added_ + 1;
  for (const auto& [stream, queue] : queues_) {
    if (queue.front().number < oldest_number && is_ready(stream, queue.front().step)) {
      oldest = stream;
      oldest_number = queue.front().number;
    }
  }
  return oldest;
}

bool Backlog::run_next() {
  const auto stream = next_stream();
  if (!stream) {
    return false;
  }
  auto& queue = queues_.at(*stream);
  const auto step = std::move(queue.front().step);
  queue.pop_front();
  if (queue.empty()) {
    queues_.erase(*stream);
  }
  step.run();
  return true;
}

void Backlog::pause(StreamId stream) {
  assert(!paused_);
  paused_ = stream;
  pause_holds_up_others_ = false;
}

void Backlog::end_pause() {
  assert(paused_.has_value());
  just_resumed_ = std::exchange(paused_, {});
}

bool Backlog::holds_gpu_work() const {
  return paused_ || std::ranges::any_of(queues_, [](const auto& queue) {
           return std::ranges::any_of(queue.second,
                                      [](const Entry& entry) { return entry.step.needs_gpu; });
         });
}

}  // namespace twinptx::runtime
