#include "runtime/core/events.h"

#include "runtime/core/captures.h"

namespace twinptx::runtime {
namespace {

bool has_time(const Event* event) { return event != nullptr && event->is_timed && event->mark; }

}  // namespace

EventId Events::create(bool is_timed) {
  const auto id = handles_.next<EventId>();
  events_[id].is_timed = is_timed;
  return id;
}

Status Events::destroy(EventId id) {
  if (events_.erase(id) == 0) {
    return Status::invalid_handle;
  }
  return Status::success;
}

Event* Events::find(EventId id) {
  const auto entry = events_.find(id);
  return entry == events_.end() ? nullptr : &entry->second;
}

Result<float> Events::elapsed_ms(EventId start, EventId end) {
  const auto* const first = find(start);
  const auto* const last = find(end);
  for (const auto* const event : {first, last}) {
    if (event != nullptr && event->captured) {
      return {event->captured->capture->is_valid ? Status::captured_event : Status::invalid_value};
    }
  }
  if (!has_time(first) || !has_time(last)) {
    return {Status::invalid_handle};
  }
  if (!first->mark->is_reached || !last->mark->is_reached) {
    return {Status::not_ready};
  }
  const std::chrono::duration<float, std::milli> elapsed = last->mark->time - first->mark->time;
  return {Status::success, elapsed.count()};
}

}  // namespace twinptx::runtime
