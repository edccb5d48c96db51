#include "emulator/core/stream_order.h"

#include <algorithm>
#include <limits>

#include "support/text.h"

namespace twinptx::emulator {

StreamOrder::StreamState& StreamOrder::state_of(Stream stream) {
  const auto [entry, is_new] = streams_.try_emplace(stream);
  auto& state = entry->second;
  if (is_new && free_queues_.empty()) {
    state.queue = queues_++;
  } else if (is_new) {
    state.queue = free_queues_.back();
    free_queues_.pop_back();
    graphs_.erase(state.queue);
  }
  return state;
}

void StreamOrder::begin(Stream stream) {
  auto& state = state_of(stream);
  current_ = {state.queue, ++works_};
  state.clock = advanced_to(state.clock, current_);
  current_clock_ = state.clock;
  host_before_current_ = host_;
  update_settled();
}

void StreamOrder::update_settled() {
  settled_ = all_finished_;
  if (add_current_to(all_works_)) {
    settled_ = current_.number - 1;
    last_after_all_ = current_;
  } else if (precedes_current(last_after_all_)) {
    settled_ = std::max(settled_, last_after_all_.number);
  }
}

bool StreamOrder::precedes_current(const Work& earlier) const {
  return earlier.number <= settled_ || covers(current_clock_, earlier) ||
         covers(host_before_current_, earlier);
}

bool StreamOrder::finished(const Work& work) const {
  return work.number <= all_finished_ || covers(host_, work);
}

bool StreamOrder::add_current_to(LatestWorks& works) const {
  const bool follows_all =
      works.drop_while([&](const Work& earlier) { return precedes_current(earlier); });
  works.add(current_);
  return follows_all;
}

void StreamOrder::assign_to_graph(Stream stream, std::uint64_t graph) {
  graphs_[state_of(stream).queue] = graph;
}

bool StreamOrder::shares_graph_with_current(const Work& work) const {
  return graphs_.contains(work.queue) && graphs_.contains(current_.queue) &&
         graphs_.at(work.queue) == graphs_.at(current_.queue);
}

Event StreamOrder::record(Stream stream) const {
  const auto entry = streams_.find(stream);
  return entry == streams_.end() ? Event{} : entry->second.clock;
}

void StreamOrder::wait(Stream stream, const Event& event) {
  auto& state = state_of(stream);
  const Work waiting{state.queue, works_ + 1};
  const auto both = joined(state.clock, event, waiting);
  if (both.root == event.root) {
    state.clock = event;
  } else if (both.root != state.clock.root) {
    state.clock = advanced_to(both, waiting);
    ++works_;
  }
}

void StreamOrder::synchronize(const Event& event) {
  constexpr Work never_covered{.number = std::numeric_limits<std::uint64_t>::max()};
  host_ = joined(host_, event, never_covered);
}

void StreamOrder::synchronize() {
  all_finished_ = works_;
  host_ = {};
  append(free_queues_, retired_queues_);
  retired_queues_.clear();
}

// Another stream may take over a queue whose work has finished, as its own work follows that.
void StreamOrder::forget(Stream stream) {
  const auto entry = streams_.extract(stream);
  if (!entry) {
    return;
  }
  const auto& [queue, clock] = entry.mapped();
  if (finished({queue, latest_of(clock, queue)})) {
    free_queues_.push_back(queue);
  } else {
    retired_queues_.push_back(queue);
  }
}

}  // namespace twinptx::emulator
