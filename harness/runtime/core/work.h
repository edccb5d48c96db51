// The items that a stream queues. Each is a plain value that owns its arguments and names no
// stream, so a sequence of them can be kept, and submitted again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "emulator/device.h"
#include "runtime/core/backlog.h"
#include "runtime/core/handles.h"
#include "runtime/core/modules.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

// An event that a launch records before its end.
struct LaunchEvent {
  EventId event{};
  emulator::LaunchPoint point = emulator::LaunchPoint::trigger;
};

struct LaunchConfiguration {
  emulator::Dim3 grid{1, 1, 1};
  emulator::Dim3 block{1, 1, 1};
  std::uint64_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  bool is_dependent = false;  // programmatic stream serialization
  std::vector<LaunchEvent> events;
  emulator::Dim3 cluster{};  // in blocks; zeros if it asks for none
};

struct Launch {
  KernelId kernel{};
  LaunchConfiguration configuration;
  std::vector<std::byte> parameters;          // laid out as the kernel's KernelInfo says
  std::vector<emulator::Address> conditions;  // of the graph that it is a node of
  bool signals_start = false;                 // an edge of that graph leaves it before its trigger
};

struct Extent {
  std::uint64_t width_bytes = 0;
  std::uint64_t height = 1;
  std::uint64_t depth = 1;

  [[nodiscard]] bool empty() const { return width_bytes == 0 || height == 0 || depth == 0; }
};

// Where the rows of an Extent lie.
struct PitchedAddress {
  emulator::Address start = 0;
  std::uint64_t row_pitch = 0;  // in bytes, as is the next
  std::uint64_t slice_pitch = 0;

  [[nodiscard]] emulator::Address row(std::uint64_t y, std::uint64_t z) const {
    return start + (y * row_pitch) + (z * slice_pitch);
  }
};

struct Copy {
  PitchedAddress to;
  PitchedAddress from;
  Extent extent;
  // A side that the caller says is on the device must be memory that CUDA knows, of any kind.
  bool to_device = false;
  bool from_device = false;
  unsigned direction = 0;  // in the API's terms, for the program to read back from a graph
};

inline Copy linear_copy(emulator::Address to, emulator::Address from, std::uint64_t bytes) {
  return {.to = {to, bytes}, .from = {from, bytes}, .extent = {bytes}};
}

// The target must be memory that CUDA knows.
struct Fill {
  PitchedAddress to;
  Extent extent;
  std::uint32_t value = 0;
  std::uint32_t element_bytes = 1;  // 1, 2 or 4: how much of the value is repeated
};

// Of device memory, from a pool or not. Work that is not ordered before it races with it.
struct Free {
  emulator::Address address = 0;
};

struct HostCall {
  void (*function)(void*) = nullptr;
  void* data = nullptr;

  void operator()() const { function(data); }
};

// It may tell another thread that the stream is idle, so it counts as a wait of the host. It is
// called after a fault too, and is told of it.
struct HostFunction {
  std::function<void(Status fault)> call;
  // For a `call` that only starts the function: the stream goes on once this is reached.
  std::shared_ptr<const Mark> returned;
  std::optional<HostCall> as_node;  // if a capture can take it
};

// Lets a tool look at memory between two items of a stream. It orders nothing.
struct Inspection {
  std::function<void()> call;
};

// In a capture, these two become nodes only if they are external.
struct RecordEvent {
  EventId event{};
  bool is_external = false;
};

// For the latest record of the event before this item.
struct WaitEvent {
  EventId event{};
  bool is_external = false;
};

using Work =
    std::variant<Launch, Copy, Fill, Free, HostFunction, Inspection, RecordEvent, WaitEvent>;

}  // namespace twinptx::runtime
