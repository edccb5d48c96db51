// The streams of a device, and the order that the legacy default stream imposes on them.
//
// A stream is a first-in, first-out queue of Work. As a rule an item is done within
// Device::submit; backlog.h has the exceptions. What remains of the queue is its order, which the
// emulator keeps as a vector clock and the race check relies on.
#pragma once

#include <map>
#include <set>

#include "emulator/device.h"
#include "runtime/core/backlog.h"
#include "runtime/core/handles.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

// Its work follows all earlier work of the blocking streams, and precedes all their later work.
inline constexpr StreamId legacy_stream{1};

inline constexpr int lowest_priority = 0;
inline constexpr int highest_priority = -5;

struct Stream {
  bool is_blocking = true;
  int priority = lowest_priority;  // kept for the program to read back
};

class Streams {
 public:
  Streams(emulator::Device& gpu, Backlog& backlog, Handles& handles);

  // The priority is clamped to the range above.
  StreamId create(Stream stream = {});
  // Makes `id`, which came from `create`, a live stream again if it is not one. The default stream
  // of a thread keeps its handle across resets in this way.
  void revive(StreamId id);
  Status destroy(StreamId id);
  // Null unless the stream is live.
  [[nodiscard]] const Stream* find(StreamId id) const;

  // Every call on a stream begins with this, even one that adds no work: it orders what follows as
  // the legacy stream demands. To do it twice is to do it once.
  Status enter(StreamId id);
  // Puts a step at the end of the stream.
  void add(StreamId id, Step step);
  // A new mark behind the work that the stream has had so far, or at a point of its last launch.
  std::shared_ptr<const Mark> mark(StreamId id, emulator::LaunchPoint point = {});
  // Orders the stream's later work after the mark.
  void wait(StreamId id, std::shared_ptr<const Mark> awaited);

 private:
  struct LiveStream : Stream {
    std::shared_ptr<const Mark> legacy_mark;  // the last one that it has waited for
  };

  void join_blocking_streams();
  void follow_legacy_stream(StreamId id, LiveStream& stream);

  emulator::Device& gpu_;
  Backlog& backlog_;
  Handles& handles_;
  std::map<StreamId, LiveStream> streams_;
  // These two keep a call's cost apart from the number of streams.
  std::set<StreamId> unjoined_;              // blocking, and ahead of the legacy stream
  std::shared_ptr<const Mark> legacy_mark_;  // at the end of the legacy stream, or null
};

}  // namespace twinptx::runtime
