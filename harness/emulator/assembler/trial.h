// One more run of a launch, from its snapshot and in memory of its own. It prints nothing, and its
// findings stay its own.
#pragma once

#include <unordered_map>

#include "emulator/assembler/snapshot.h"
#include "emulator/core/worker.h"

namespace twinptx::emulator::assembler {

// The addresses of words of 4 bytes, in order.
using Words = std::vector<Address>;

struct TrialOptions {
  const LoadedKernel* kernel = nullptr;
  Decoding decoding = Decoding::usual;
  Perturbation perturbation;
  std::uint64_t seed = 0;  // is added to that of the launch
  bool checks_races = false;
  Listener* observer = nullptr;    // it may end the run
  const Words* watched = nullptr;  // for Outcome::last_stores
};

struct StoreEvent {
  std::uint64_t order = 0;
  const Site* site = nullptr;
  findings::GpuThread thread;
};

struct Outcome {
  Fault fault = Fault::none;
  StatusFlags status = 0;
  bool has_atomics = false;
  Findings findings;
  const Site* faulting_site = nullptr;
  ShadowBuffers memory;  // what it left in the buffers that it or the launch wrote
  std::unordered_map<Address, StoreEvent> last_stores;
};

// `grid` is the launch's own, and has ended. `most_loops` is how many one of its warps took. Throws
// Error for what the emulator cannot do.
Outcome run_trial(const Grid& grid, std::uint64_t most_loops, const Snapshot& snapshot,
                  const TrialOptions& options);

}  // namespace twinptx::emulator::assembler
