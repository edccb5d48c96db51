// What running a launch takes: a Grid, which says what to run and is never changed, and a Worker,
// which owns all that changes except the contents of global memory.
//
// Workers share nothing else, so each may run on a thread of its own.
#pragma once

#include <optional>
#include <random>
#include <utility>

#include "emulator/core/child_work.h"
#include "emulator/core/execution.h"
#include "emulator/core/findings.h"
#include "emulator/core/listener.h"
#include "emulator/core/memory.h"
#include "emulator/core/program.h"
#include "emulator/core/shared_memory.h"

namespace twinptx::emulator {

inline constexpr std::uint64_t most_block_threads = 1024;
inline constexpr std::uint64_t most_cluster_blocks = 16;

inline std::uint64_t volume(const Dim3& size) { return std::uint64_t{size[0]} * size[1] * size[2]; }

struct Grid {
  const Settings& settings;
  const Program& program;
  Memory& memory;
  const Launch& launch;
  const LoadedKernel& kernel;
  std::uint64_t number = 0;  // of the launch, from 1
  Address workspace = 0;     // of a cooperative launch
  Decoding decoding = Decoding::usual;
};

// In blocks. Nothing if neither the launch nor its kernel asks for clusters.
inline std::optional<Dim3> stated_cluster(const Grid& grid) {
  return grid.launch.cluster ? grid.launch.cluster : grid.kernel.info.cluster;
}

inline Dim3 cluster_size(const Grid& grid) { return stated_cluster(grid).value_or(Dim3{1, 1, 1}); }

// What a trial changes in a launch of PTX, to see which results depend on it.
struct Perturbation {
  std::optional<std::uint8_t> poison;  // each byte of a register or a frame starts as this
  unsigned nudge = 0;  // moves approximate results: 1 up, 2 down, and any more either way
};

struct Worker {
  // These outlast a launch.
  Perturbation perturbation;
  Listeners listeners;
  Findings findings;
  std::vector<LanePattern> patterns;  // by Site::number
  std::uint64_t nanoseconds = 0;      // passes only when a kernel sleeps or reads a clock

  // The rest starts afresh with each launch.
  std::vector<Buffer> parameters;
  std::vector<Buffer> banks;  // of machine code
  BufferCache buffers;
  DeviceRuntime runtime;
  SharedPlaces shared_places;
  std::array<std::vector<Word>, 3> thread_indices;  // by axis, and by thread of a block
  std::vector<std::vector<std::unique_ptr<Activation>>> spare_activations;  // by Code::number
  std::optional<std::minstd_rand> random;                                   // unless the seed is 0
  RunOrder order = RunOrder::usual;
  OrderChosenBy order_chosen_by = OrderChosenBy::nothing;
  StatusFlags status = 0;
  std::uint64_t progress = 0;  // grows with whatever could end another thread's wait
  std::uint64_t polls = 0;
  std::uint64_t most_loops = 0;    // of any warp that has ended
  bool depends_on_host = false;    // a value from memory that the host can write may reach a branch
  std::uint64_t ended_blocks = 0;  // all blocks with a lower number have ended
};

// The parameter in whose slot an address of the parameter window lies, or null.
inline Buffer* parameter_near(Worker& worker, Address address) {
  const auto index = (address - parameter_window) / parameter_slot_bytes;
  return index < worker.parameters.size() ? &worker.parameters[index] : nullptr;
}

// Likewise the constant bank.
inline Buffer* bank_near(Worker& worker, Address address) {
  const auto index = (address - first_bank) / bank_slot_bytes;
  return index < worker.banks.size() ? &worker.banks[index] : nullptr;
}

// Readies a worker for a launch, and tells the listeners of its begin and end.
class LaunchScope {
 public:
  LaunchScope(const Grid& grid, Worker& worker);
  LaunchScope(const LaunchScope&) = delete;
  LaunchScope& operator=(const LaunchScope&) = delete;
  ~LaunchScope();

 private:
  Worker& worker_;
};

// In nanoseconds. Each read takes a microsecond, so that a kernel which waits for the clock soon
// ends.
inline std::uint64_t read_device_clock(Warp& warp) {
  auto& worker = *warp.worker;
  ++worker.progress;
  ++warp.block->branch_inputs;
  worker.status |= status_read_clock;
  return worker.nanoseconds += 1000;
}

// A thread that keeps polling flags while memory stays the same is waiting for another.
inline void note_poll(Warp& warp) {
  auto& worker = *warp.worker;
  if (std::exchange(warp.polled_at, worker.progress) == worker.progress) {
    ++warp.idle_polls;
  } else {
    warp.idle_polls = 0;
  }
  ++worker.polls;
}

}  // namespace twinptx::emulator
