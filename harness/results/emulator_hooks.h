// What the stand-in runtime offers to the testkit and the tracer, which run in the same process.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "model/location.h"
#include "model/stored_as.h"
#include "results/record.h"
#include "results/trace.h"
#include "support/text.h"

namespace twinptx {

// Each is called in its turn among the nodes of a graph, as by `in_stream`.
struct GraphWatch {
  std::function<void()> before_kernel;
  std::function<void(TracedLaunch)> after_kernel;  // with its symbol, shape and arguments
  std::function<void(const AddressRange&)> allocated;
  std::function<void(std::uint64_t address)> freed;
};

struct EmulatorHooks {
  // The approximate opcodes that ran since the last call.
  OpcodesByKernel (*take_approximations)();
  // Allocated memory, reached past all checks.
  char* (*contents)(std::uint64_t address);
  // Under the tracer: those since the last call, by address.
  std::vector<TouchedPage> (*take_touched_pages)();
  // For each byte of a range in one allocation, whether anything has written it.
  std::vector<bool> (*written)(std::uint64_t address, std::uint64_t bytes);
  // Makes the allocation that starts there count as unwritten.
  void (*forget_writes)(std::uint64_t address);
  Location (*last_store)(std::uint64_t address);
  // Of code, variables, the kernels' heap, and shared and local memory.
  std::vector<OpaqueRange> (*opaque_ranges)();
  // The cudaError_t of a kernel that did not finish, asked without waiting for the device.
  int (*fault)();
  // Makes the call once the cudaStream_t has done its work so far. As a rule that is at once, but
  // behind work that waits for the host it is later, and on any thread. The call gets the lock.
  void (*in_stream)(void* stream, std::function<void()> call);
  // The runtime's own lock, which a thread may take again. A call that waits gives it up meanwhile.
  void (*lock)();
  void (*unlock)();
  // As in results/journal.h, for the launches so far.
  bool (*has_exact_approximations)();
  // For the graphs that are launched from now on. `watch` is called at each launch.
  void (*watch_graphs)(GraphWatch (*watch)());
  // Where the array with that handle lies, with all its levels.
  AddressRange (*array_memory)(const void* handle);
  // Those of the textures and surfaces that were made since the last call.
  std::vector<TracedHandle> (*take_new_handles)();
};

// Null unless the program runs on the emulator.
inline const EmulatorHooks* emulator_hooks() {
  return static_cast<const EmulatorHooks*>(dlsym(RTLD_DEFAULT, "twinptx_emulator_hooks"));
}

}  // namespace twinptx
