// Which launches, copies and fills are ordered by streams, events and waits of the host.
//
// Each stream has a vector clock, and an Event is a copy of one. What the host has waited for
// precedes all later work, so it has a clock of its own and is in no other.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "emulator/core/stream_clock.h"
#include "model/findings/races.h"

namespace twinptx::emulator {

using findings::TransferKind;

// Stands for a set of works by the latest of each queue. A work that precedes another of the set,
// or has finished, may be dropped.
class LatestWorks {
 public:
  void add(const Work& work) { numbers_[work.queue] = work.number; }

  // Drops works until one is not needless, and so takes amortised constant time. Returns whether
  // none is left.
  template <class Predicate>
  bool drop_while(const Predicate& is_needless) {
    while (!numbers_.empty()) {
      const auto last = std::prev(numbers_.end());
      if (!is_needless(Work{last->first, last->second})) {
        return false;
      }
      numbers_.erase(last);
    }
    return true;
  }

 private:
  std::map<std::size_t, std::uint64_t> numbers_;  // by queue
};

class StreamOrder {
 public:
  void begin(Stream stream);
  // The work that began last.
  [[nodiscard]] const Work& current() const { return current_; }
  // Whether `earlier` ends before the work that began last.
  [[nodiscard]] bool precedes_current(const Work& earlier) const;
  // Whether the host has waited for it.
  [[nodiscard]] bool finished(const Work& work) const;
  // All work up to this number precedes the work that began last.
  [[nodiscard]] std::uint64_t settled() const { return settled_; }
  // Adds the work that began last to `works`, and returns whether it follows all of them.
  bool add_current_to(LatestWorks& works) const;

  void assign_to_graph(Stream stream, std::uint64_t graph);
  // Whether it and the work that began last are nodes of one graph.
  [[nodiscard]] bool shares_graph_with_current(const Work& work) const;

  Event record(Stream stream) const;
  void wait(Stream stream, const Event& event);
  void synchronize(const Event& event);
  void synchronize();
  void forget(Stream stream);

 private:
  struct StreamState {
    std::size_t queue = 0;
    Event clock;
  };

  StreamState& state_of(Stream stream);
  void update_settled();

  std::map<Stream, StreamState> streams_;
  std::map<std::size_t, std::uint64_t> graphs_;  // by queue
  std::uint64_t works_ = 0;

  std::size_t queues_ = 0;
  std::vector<std::size_t> free_queues_;     // of forgotten streams whose work has finished
  std::vector<std::size_t> retired_queues_;  // of the other forgotten streams

  std::uint64_t all_finished_ = 0;  // the host has waited for all work up to this number
  Event host_;                      // and for this

  Work current_;
  Event current_clock_;
  Event host_before_current_;  // a launch may pause, and the host wait for other work meanwhile

  LatestWorks all_works_;
  Work last_after_all_;  // the latest work that follows all before it
  std::uint64_t settled_ = 0;
};

}  // namespace twinptx::emulator
