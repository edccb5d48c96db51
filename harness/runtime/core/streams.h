// The streams of a device, and the order that the legacy default stream imposes on them.
//
// A stream is a first-in, first-out queue of Work. The emulator is always ready for more, so an
// item reaches the head of its queue, and is done, within Device::submit. What remains of the
// queue is its order, which the emulator keeps as a vector clock and the race check relies on.
#pragma once

#include <map>

#include "emulator/device.h"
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
  Streams(emulator::Device& gpu, Handles& handles);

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
  // The point behind the work that the stream has had so far.
  emulator::Event tail(StreamId id);
  // Orders the stream's later work after that point.
  void wait(StreamId id, const emulator::Event& point);

 private:
  emulator::Device& gpu_;
  Handles& handles_;
  std::map<StreamId, Stream> streams_;
};

}  // namespace twinptx::runtime
