// Keeps track of a program's memory, and writes what changed around each launch to the trace.
//
// It works through the CUDA runtime that is loaded after it, be that NVIDIA's or the stand-in.
#pragma once

#include <driver_types.h>

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "results/emulator_hooks.h"
#include "results/trace.h"
#include "runtime/guest.h"

namespace twinptx::cudart {

// The runtime's own function of this name.
void* runtime_function(const char* name);

template <class Result = cudaError_t, class... Arguments>
Result call_runtime(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(runtime_function(name))(arguments...);
}

enum class Residence : std::uint8_t {
  device,    // it is poisoned, so that bytes that nothing wrote can be told
  shared,    // managed or pinned; it is cleared, as programs are used to that
  existing,  // a variable, or the program's own memory
};

struct LaunchCall {
  const void* function = nullptr;
  dim3 grid;
  dim3 block;
  void** arguments = nullptr;
  bool has_chevrons = false;
};

class Tracer {
 public:
  // All other members need this lock, which also keeps launches from several threads apart.
  std::recursive_mutex mutex;

  void add_kernel(const void* function, const char* symbol) { kernels_[function] = symbol; }
  void add_kernel_handle(const void* handle, const void* function) { handles_[handle] = function; }
  // `host` stands for the variable, or is the host's pointer to a __managed__ one.
  void add_variable(const void* host, const char* symbol, std::size_t bytes, void** managed_module);

  void add_allocation(void* pointer, std::size_t bytes, Residence residence);
  void remove_allocation(const void* pointer);
  void forget_memory();

  // `start` makes the launch. One that the runtime refuses goes into the journal instead.
  cudaError_t trace_launch(const LaunchCall& call, HostStack site,
                           const std::function<cudaError_t()>& start);
  void save_opaque_ranges();

 private:
  struct Variable {
    const void* host;
    std::string symbol;
    std::size_t bytes;
    void** managed_module;
  };
  struct Region : AddressRange {
    bool on_device = false;
    std::vector<std::uint64_t> page_hashes;
  };

  void add_region(TracedRegion region, bool on_device);
  void find_variables();
  std::vector<std::vector<std::uint8_t>> copy_arguments(const void* function, void** arguments);
  std::string_view read(const Region& region, std::uint64_t offset, std::uint64_t bytes);
  void record_changes(std::vector<PageRun>& runs);
  void finish_launch(cudaError_t fault);

  const EmulatorHooks* emulator_ = emulator_hooks();
  std::map<const void*, std::string> kernels_;
  std::map<const void*, const void*> handles_;
  std::map<const void*, std::vector<std::size_t>> parameter_bytes_;
  std::vector<Variable> variables_;
  std::size_t found_variables_ = 0;
  std::map<std::size_t, Region> regions_;  // the live ones, by number
  std::map<std::uint64_t, std::size_t> allocations_;
  std::size_t region_count_ = 0;
  std::optional<TraceWriter> writer_;
  pid_t writing_process_ = 0;
  TracedLaunch next_;
  std::int64_t launches_ = 0;
  bool faulted_ = false;
  std::string buffer_;
};

Tracer& tracer();

}  // namespace twinptx::cudart
