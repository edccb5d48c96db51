// Events: marks in the order of a stream's work, which other streams and the host can wait for.
#pragma once

#include <map>
#include <memory>

#include "runtime/core/backlog.h"
#include "runtime/core/handles.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

struct CapturePoint;

struct Event {
  bool is_timed = true;
  std::shared_ptr<const Mark> mark;  // null until it is recorded; waiting for that does nothing
  bool is_interprocess = false;
  std::shared_ptr<const CapturePoint> captured;  // if its latest record was in a capture
};

class Events {
 public:
  explicit Events(Handles& handles) : handles_(handles) {}

  EventId create(bool is_timed = true);
  Status destroy(EventId id);
  // Null unless the event is live.
  Event* find(EventId id);

  // The time that the emulator took, which says nothing of a GPU's. Both events must be timed, and
  // have been recorded and reached.
  Result<float> elapsed_ms(EventId start, EventId end);

 private:
  Handles& handles_;
  std::map<EventId, Event> events_;
};

}  // namespace twinptx::runtime
