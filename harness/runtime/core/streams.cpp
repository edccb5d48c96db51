#include "runtime/core/streams.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace twinptx::runtime {
namespace {

// Follows the work of the blocking streams that were destroyed, since the legacy stream must still
// wait for that. CUDA's APIs use the number 2 for a thread's own default stream.
constexpr StreamId destroyed_streams{3};

}  // namespace

Streams::Streams(emulator::Device& gpu, Backlog& backlog, Handles& handles)
    : gpu_(gpu), backlog_(backlog), handles_(handles) {
  streams_.try_emplace(legacy_stream);
  streams_.try_emplace(destroyed_streams);
}

StreamId Streams::create(Stream stream) {
  stream.priority = std::clamp(stream.priority, highest_priority, lowest_priority);
  const auto id = handles_.next<StreamId>();
  streams_[id] = {stream};
  return id;
}

void Streams::revive(StreamId id) {
  assert(id > destroyed_streams);
  streams_.try_emplace(id);
}

Status Streams::destroy(StreamId id) {
  if (find(id) == nullptr || id == legacy_stream || id == destroyed_streams) {
    return Status::invalid_handle;
  }
  if (unjoined_.contains(id)) {
    wait(destroyed_streams, mark(id));
    unjoined_.erase(id);
  }
  backlog_.add(id, {[this, id] { gpu_.forget(static_cast<emulator::Stream>(id)); }});
  streams_.erase(id);
  return Status::success;
}

const Stream* Streams::find(StreamId id) const {
  const auto entry = streams_.find(id);
  return entry == streams_.end() ? nullptr : &entry->second;
}

Status Streams::enter(StreamId id) {
  const auto entry = streams_.find(id);
  if (entry == streams_.end()) {
    return Status::invalid_handle;
  }
  if (id == legacy_stream) {
    join_blocking_streams();
  } else if (entry->second.is_blocking) {
    follow_legacy_stream(id, entry->second);
  }
  return Status::success;
}

void Streams::join_blocking_streams() {
  for (const auto id : std::exchange(unjoined_, {})) {
    wait(legacy_stream, mark(id));
  }
}

void Streams::follow_legacy_stream(StreamId id, LiveStream& stream) {
  if (!legacy_mark_) {
    legacy_mark_ = mark(legacy_stream);
  }
  if (stream.legacy_mark != legacy_mark_) {
    stream.legacy_mark = legacy_mark_;
    wait(id, legacy_mark_);
  }
}

void Streams::add(StreamId id, Step step) {
  if (id == legacy_stream) {
    legacy_mark_.reset();
  } else if (streams_.at(id).is_blocking) {
    unjoined_.insert(id);
  }
  backlog_.add(id, std::move(step));
}

std::shared_ptr<const Mark> Streams::mark(StreamId id, emulator::LaunchPoint point) {
  assert(streams_.contains(id));
  auto made = std::make_shared<Mark>();
  const auto reach = [this, id, point, made] {
    *made = {.is_reached = true,
             .order = gpu_.record(static_cast<emulator::Stream>(id), point),
             .time = std::chrono::steady_clock::now()};
  };
  backlog_.add(id, {reach});
  return made;
}

void Streams::wait(StreamId id, std::shared_ptr<const Mark> awaited) {
  const auto follow = [this, id, awaited] {
    gpu_.wait(static_cast<emulator::Stream>(id), awaited->order);
  };
  add(id, {.run = follow, .awaited = std::move(awaited)});
}

}  // namespace twinptx::runtime
