// What the threads of a launch hand to the device runtime: kernels, copies and fills of their own.
//
// None of it starts before the grid has ended. CUDA allows that, since a parent cannot wait for its
// children (Programming Guide, "CUDA Dynamic Parallelism").
#pragma once

#include <map>
#include <variant>
#include <vector>

#include "emulator/device.h"

namespace twinptx::emulator {

struct ChildLaunch {
  KernelHandle kernel{};
  Dim3 grid{};
  Dim3 block{};
  std::uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;
};

struct ChildTransfer {
  Address to = 0;
  std::uint64_t to_pitch = 0;
  Address from = 0;  // 0 for a fill
  std::uint64_t from_pitch = 0;
  std::uint64_t width_bytes = 0;
  std::uint64_t height = 1;
  std::uint8_t value = 0;  // of a fill
};

struct ChildWork {
  using Indices = std::vector<std::size_t>;  // of earlier work of the same parent

  std::variant<ChildLaunch, ChildTransfer> work;
  Indices after;         // by its stream and by events
  bool is_tail = false;  // it follows the parent, its other work, and its earlier tail launches
  std::shared_ptr<const Lineage> lineage;  // for Launch::lineage, unless it is a tail launch
};

// The device runtime's state during one launch. Its handles mean nothing to another.
struct DeviceRuntime {
  std::vector<ChildWork> children;
  std::map<Address, ChildLaunch> configured;  // by the buffer that awaits their parameters
  // The latest work of each, by handle. The null stream is one for each block.
  std::map<std::uint64_t, ChildWork::Indices> streams;
  std::map<std::uint64_t, ChildWork::Indices> block_streams;
  std::map<std::uint64_t, ChildWork::Indices> events;
  std::uint64_t handles = 0;
  std::map<std::pair<std::uint64_t, unsigned>, std::uint32_t> last_errors;  // by block and thread
};

}  // namespace twinptx::emulator
