#include "runtime/core/streams.h"

#include <algorithm>
#include <cassert>

namespace twinptx::runtime {
namespace {

// Follows the work of the blocking streams that were destroyed, since the legacy stream must still
// wait for that. CUDA's APIs use the number 2 for a thread's own default stream.
constexpr StreamId destroyed_streams{3};

}  // namespace

Streams::Streams(emulator::Device& gpu, Handles& handles)
    : gpu_(gpu), handles_(handles), streams_{{legacy_stream, {}}, {destroyed_streams, {}}} {}

StreamId Streams::create(Stream stream) {
  stream.priority = std::clamp(stream.priority, highest_priority, lowest_priority);
  const auto id = handles_.next<StreamId>();
  streams_[id] = stream;
  return id;
}

void Streams::revive(StreamId id) {
  assert(id > destroyed_streams);
  streams_.try_emplace(id);
}

Status Streams::destroy(StreamId id) {
  const auto* const stream = find(id);
  if (stream == nullptr || id == legacy_stream || id == destroyed_streams) {
    return Status::invalid_handle;
  }
  if (stream->is_blocking) {
    wait(destroyed_streams, tail(id));
  }
  streams_.erase(id);
  return Status::success;
}

const Stream* Streams::find(StreamId id) const {
  const auto entry = streams_.find(id);
  return entry == streams_.end() ? nullptr : &entry->second;
}

Status Streams::enter(StreamId id) {
  const auto* const stream = find(id);
  if (stream == nullptr) {
    return Status::invalid_handle;
  }
  if (id == legacy_stream) {
    for (const auto& [other_id, other] : streams_) {
      if (other_id != legacy_stream && other.is_blocking) {
        wait(legacy_stream, tail(other_id));
      }
    }
  } else if (stream->is_blocking) {
    wait(id, tail(legacy_stream));
  }
  return Status::success;
}

emulator::Event Streams::tail(StreamId id) {
  assert(streams_.contains(id));
  return gpu_.record(static_cast<emulator::Stream>(id));
}

void Streams::wait(StreamId id, const emulator::Event& point) {
  assert(streams_.contains(id));
  gpu_.wait(static_cast<emulator::Stream>(id), point);
}

}  // namespace twinptx::runtime
