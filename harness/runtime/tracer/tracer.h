// Writes each launch of a program to the trace, with what changed in memory before and during it.
#pragma once

#include <driver_types.h>
#include <sys/types.h>

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "results/emulator_hooks.h"
#include "results/trace.h"
#include "runtime/tracer/memory_watch.h"

namespace twinptx::runtime::tracer {

struct LaunchCall {
  const void* function = nullptr;  // or a handle from cudaGetKernel
  dim3 grid;
  dim3 block;
  void** arguments = nullptr;
  cudaStream_t stream = nullptr;
  bool has_chevrons = false;
  HostStack site;
  std::string thread;
};

// On the emulator it is the runtime's lock, under which work that had to wait is traced later.
class TracerLock {
 public:
  void lock();
  void unlock();

 private:
  const EmulatorHooks* emulator_ = emulator_hooks();
  std::recursive_mutex own_;
};

class Tracer {
 public:
  [[nodiscard]] bool is_on_gpu() const { return emulator_ == nullptr; }

  // All members below need this lock, which also keeps launches from several threads apart.
  TracerLock mutex;

  MemoryWatch& memory() { return memory_; }
  void add_kernel(const void* function, const char* symbol) {
    symbols_[function] = symbol;
    parameter_sizes_.erase(function);
  }
  // Of a kernel that the runtime may not know.
  void set_parameter_sizes(const void* function, std::vector<std::size_t> sizes) {
    parameter_sizes_[function] = std::move(sizes);
  }
  void add_kernel_handle(const void* handle, const void* function) { handles_[handle] = function; }

  // `start` makes the launch. One that the runtime refuses goes into the journal instead.
  cudaError_t trace_launch(LaunchCall call, const std::function<cudaError_t()>& start);
  // On the emulator, for a graph that the thread launches there.
  GraphWatch watch_graph(const std::string& thread, const HostStack& site);
  void save_opaque_ranges();
  // Makes the call when the stream has come this far. On a GPU that is at once, as the tracer waits
  // for each launch.
  void in_stream(cudaStream_t stream, std::function<void()> call) const;

 private:
  [[nodiscard]] const void* function_behind(const void* handle) const;
  const std::vector<std::size_t>& parameter_sizes(const void* function);
  std::vector<std::vector<std::uint8_t>> copy_arguments(const void* function, void** arguments);
  // The stream matters only on a GPU.
  void record_inputs(cudaStream_t stream);
  cudaError_t await_kernel(cudaStream_t stream);
  void finish_launch(const TracedLaunch& call, cudaStream_t stream);

  const EmulatorHooks* emulator_ = emulator_hooks();  // null on a GPU
  MemoryWatch memory_{emulator_};
  // A kernel is known by the address of its function on the host.
  std::map<const void*, std::string> symbols_;
  std::map<const void*, const void*> handles_;
  std::map<const void*, std::vector<std::size_t>> parameter_sizes_;
  std::optional<TraceWriter> writer_;
  pid_t writing_process_ = 0;
  TracedLaunch next_;  // it gathers the host's changes across launches that are refused
  std::int64_t launches_ = 0;
  std::map<std::string, std::int64_t> thread_launches_;
  std::set<std::uint64_t> host_chunks_;  // where memory has been mapped at some time
  bool faulted_ = false;
};

Tracer& the_tracer();

}  // namespace twinptx::runtime::tracer
