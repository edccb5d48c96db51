#include "emulator/core/stream_order.h"

#include <algorithm>

namespace twinptx::emulator {
namespace {

void join_event(Event& into, const Event& from) {
  into.clock.resize(std::max(into.clock.size(), from.clock.size()));
  for (std::size_t queue = 0; queue < from.clock.size(); ++queue) {
    into.clock[queue] = std::max(into.clock[queue], from.clock[queue]);
  }
}

std::uint64_t latest_of(const Event& event, std::size_t queue) {
  return queue < event.clock.size() ? event.clock[queue] : 0;
}

}  // namespace

std::size_t StreamOrder::queue_of(Stream stream) {
  const auto queue = queues_.try_emplace(stream, queues_.size()).first->second;
  clocks_.resize(queues_.size());
  join_event(clocks_[queue], host_);
  return queue;
}

void StreamOrder::begin(Stream stream) {
  current_ = {queue_of(stream), current_.number + 1};
  auto& clock = clocks_[current_.queue].clock;
  clock.resize(queues_.size());
  clock[current_.queue] = current_.number;
}

bool StreamOrder::precedes_current(const Work& earlier) const {
  return earlier.number <= latest_of(clocks_[current_.queue], earlier.queue);
}

bool StreamOrder::finished(const Work& work) const {
  return work.number <= latest_of(host_, work.queue);
}

std::uint64_t StreamOrder::settled() const {
  auto number = current_.number - 1;
  for (std::size_t queue = 0; queue < clocks_.size(); ++queue) {
    const auto seen = latest_of(clocks_[current_.queue], queue);
    if (seen < latest_of(clocks_[queue], queue)) {
      number = std::min(number, seen);
    }
  }
  return number;
}

Event StreamOrder::record(Stream stream) { return clocks_[queue_of(stream)]; }

void StreamOrder::wait(Stream stream, const Event& event) {
  join_event(clocks_[queue_of(stream)], event);
}

void StreamOrder::synchronize(const Event& event) { join_event(host_, event); }

void StreamOrder::synchronize() {
  for (const auto& clock : clocks_) {
    join_event(host_, clock);
  }
}

}  // namespace twinptx::emulator
