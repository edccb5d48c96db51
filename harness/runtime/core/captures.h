// Stream capture: a stream that records its work as the nodes of a graph. Other streams join the
// capture by waiting for an event that was recorded in it.
//
// A call that could not be part of a graph invalidates the capture, which then only waits for its
// end. Which calls do was seen on an H200: see tests/cli/programs/graph_answers.cu.
#pragma once

#include <thread>

#include "runtime/core/events.h"
#include "runtime/core/graphs.h"
#include "runtime/core/streams.h"

namespace twinptx::runtime {

// Of a capture, and of a thread. The values are CUDA's.
enum class CaptureMode : std::uint8_t { global, own_thread, relaxed };

struct Capture {
  std::uint64_t number = 0;
  GraphId graph{};
  bool owns_graph = false;
  StreamId origin{};
  CaptureMode mode = CaptureMode::global;
  std::thread::id thread;
  bool is_valid = true;  // false once it has ended, too
};

// Where a stream stands in a capture, or stood when an event was recorded.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  Edges dependencies;                // of the next node
  std::optional<NodeId> last_added;  // by the stream itself
  std::any listing;                  // where an API keeps the dependencies that it has handed out
};

class Captures {
 public:
  Captures(Graphs& graphs, Streams& streams) : graphs_(graphs), streams_(streams) {}

  // Into a new graph, unless one is given.
  Status begin(StreamId stream, CaptureMode mode, std::optional<GraphId> graph = {},
               const Edges& dependencies = {});
  Result<GraphId> end(StreamId stream);
  // Null unless the stream is capturing.
  CapturePoint* find(StreamId stream);
  // The stream has been destroyed.
  void forget(StreamId stream);

  // For these the stream is capturing, and its capture is valid.
  Status add(StreamId stream, Action action);
  Result<emulator::Address> add_allocation(StreamId stream, std::uint64_t bytes);

  // The stream is capturing, or the event was recorded in a capture.
  Status wait(StreamId stream, const Event& event);
  Status add_dependencies(StreamId stream, const Edges& dependencies, bool replaces);

  // Each is for a kind of call, and invalidates the captures that it returns an error for.
  Status check_uncapturable(StreamId stream);  // a call that no graph can hold
  Status check_device_wait();
  Status check_unsafe_call(CaptureMode thread_mode);  // one that may wait for the device
  Status check_legacy_stream();
  static Status check_host_wait(const Event& event);

  // Whether work in the legacy stream would have to wait for a capture.
  [[nodiscard]] bool blocks_legacy_stream() const;

 private:
  Status invalidate_where(Status status,
                          const std::function<bool(StreamId, const Capture&)>& applies);
  Edges edges_to(const Action& action, Edges edges);
  Status advance(StreamId stream, Result<NodeId> added);
  bool has_unjoined_work(const CapturePoint& origin);
  void close(Capture& capture, bool keeps_graph);

  Graphs& graphs_;
  Streams& streams_;
  std::map<StreamId, CapturePoint> points_;
  std::uint64_t captures_ = 0;
};

}  // namespace twinptx::runtime
