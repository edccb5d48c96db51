// Which launches, copies and fills are ordered by streams, events and waits of the host.
//
// Each stream has a vector clock with an entry for every stream, and an Event is a copy of one.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "emulator/device.h"
#include "model/findings/races.h"

namespace twinptx::emulator {

using findings::TransferKind;

// One launch, copy or fill.
struct Work {
  std::size_t queue = 0;     // numbers the streams in the order of their first use
  std::uint64_t number = 0;  // from 1, over all streams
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
  [[nodiscard]] std::uint64_t settled() const;

  Event record(Stream stream);
  void wait(Stream stream, const Event& event);
  void synchronize(const Event& event);
  void synchronize();

 private:
  std::size_t queue_of(Stream stream);

  std::map<Stream, std::size_t> queues_;
  std::vector<Event> clocks_;  // by queue
  Event host_;
  Work current_;
};

}  // namespace twinptx::emulator
