// Streams and events. Work is done at once; these only tell the race check what was ordered.
#pragma once

#include <driver_types.h>

#include <chrono>
#include <map>
#include <optional>

#include "emulator/device.h"

namespace twinptx::cudart {

inline constexpr emulator::Stream legacy_stream = 1;  // cudaStreamLegacy

// Set during the calls of a program built with `--default-stream per-thread`.
extern thread_local bool default_is_per_thread;

struct StreamState {
  unsigned flags = cudaStreamDefault;
  int priority = 0;
};

struct EventState {
  unsigned flags = cudaEventDefault;
  std::optional<emulator::Event> mark;  // none until it is recorded
  std::chrono::steady_clock::time_point time;
};

class Streams {
 public:
  explicit Streams(emulator::Device& device);

  cudaStream_t create(StreamState state);
  bool destroy(cudaStream_t handle);
  // Null or none for a handle that is not live.
  const StreamState* find(cudaStream_t handle);
  std::optional<emulator::Stream> number(cudaStream_t handle);
  // Like number, and orders what follows as the legacy default stream demands.
  std::optional<emulator::Stream> enter(cudaStream_t handle);

  cudaEvent_t create_event(unsigned flags);
  bool destroy_event(cudaEvent_t handle);
  EventState* find_event(cudaEvent_t handle);

 private:
  emulator::Device& device_;
  std::map<emulator::Stream, StreamState> streams_;
  std::map<cudaEvent_t, EventState> events_;
};

// A number that no other stream, event or pool has had, and that is no special handle.
std::uintptr_t new_handle();

}  // namespace twinptx::cudart
