// One emulated GPU, as CUDA's APIs present it: memory, modules, events, and streams of work.
//
//   Device device({});
//   const auto module = device.modules().load(image);
//   const auto* kernel = device.modules().find_kernel(module, "scale");
//   const auto data = device.memory().allocate_device(1024).value;
//   device.submit(legacy_stream, Fill{.to = {data}, .extent = {1024}});
//   device.submit(legacy_stream, Launch{kernel->id, {.block = {256, 1, 1}}, parameters});
//   device.synchronize();
//
// A call that a GPU would refuse returns a Status, and a fault in a kernel is a Finding as well.
// What the emulator cannot do throws Error. Which call gives which status was seen on an H200 under
// CUDA 12.6 and 13.0: see tests/cli/programs/api_answers.cu.
//
// A Device shares nothing with another or with the process, and is not thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/device.h"
#include "model/finding.h"
#include "model/findings/host_calls.h"
#include "runtime/core/captures.h"
#include "runtime/core/events.h"
#include "runtime/core/executables.h"
#include "runtime/core/handles.h"
#include "runtime/core/limits.h"
#include "runtime/core/mappings.h"
#include "runtime/core/memory.h"
#include "runtime/core/modules.h"
#include "runtime/core/pools.h"
#include "runtime/core/properties.h"
#include "runtime/core/status.h"
#include "runtime/core/streams.h"
#include "runtime/core/textures.h"
#include "runtime/core/work.h"

namespace twinptx::runtime {

// For an owner who must keep a record that survives a crash. Each may be empty.
struct Observers {
  std::function<void()> kernel_submitted;
  std::function<void()> child_submitted;  // by a kernel, just before it starts
  // The launch runs only because the program was told of nominal registers.
  std::function<void(const Kernel&)> lacks_registers;
  std::function<void(const Kernel&)> kernel_starts;
  std::function<void(const Kernel&)> kernel_pauses;  // for the first time in a launch
  std::function<void(const Kernel&, const emulator::LaunchResult&)> kernel_ended;
  std::function<void(const findings::RefusedOverrun&)> overrun;
};

struct DeviceOptions {
  int capability = 90;          // 10 * major + minor
  emulator::Settings settings;  // but the count of multiprocessors is that of the Properties
  // CUTLASS sizes its grids as whole clusters within the multiprocessors, so there must be as many
  // as the largest cluster has blocks.
  bool has_many_multiprocessors = false;
  ExecutedCode code = ExecutedCode::ptx;
  // Programs size their grids by occupancy, and the variants of a comparison need the same grids.
  bool use_nominal_registers = false;
  // How many blocks of the launch fit on a multiprocessor, which limits a cooperative grid. The
  // calculator is one of CUDA's headers. Without it, one block is taken to fit.
  std::function<int(const Kernel&, const LaunchConfiguration&)> occupancy;
  // Runs a graph's host node elsewhere, and reaches the mark after it. Without it, it is just
  // called.
  std::function<void(HostCall, std::shared_ptr<Mark>)> start_host_function;
  Observers observers;
};

// Settings that only bear on speed, in the API's own terms. They are kept for it to read back.
struct Hints {
  unsigned scheduling_flags = 0;
  unsigned cache_preference = 0;
};

// Whether the name of the call ends in Async. Either kind may make the host wait, or not.
enum class CallMode : std::uint8_t { synchronous, asynchronous };

class Device {
 public:
  explicit Device(DeviceOptions options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const Properties& properties() const { return properties_; }

  // A reset replaces these.
  Memory& memory() { return context_->memory; }
  Mappings& mappings() { return context_->mappings; }
  Pools& pools() { return context_->pools; }
  Modules& modules() { return context_->modules; }
  Streams& streams() { return context_->streams; }
  Events& events() { return context_->events; }
  Limits& limits() { return context_->limits; }
  Arrays& arrays() { return context_->arrays; }
  Textures& textures() { return context_->textures; }
  Hints& hints() { return context_->hints; }
  GraphMemory& graph_memory() { return context_->graph_memory; }
  Graphs& graphs() { return context_->graphs; }
  Executables& executables() { return context_->executables; }
  Captures& captures() { return context_->captures; }

  // Every call on a stream begins with this, as the members below do: see Streams::enter.
  Status enter(StreamId stream);

  // Puts the item at the end of the stream, unless it is invalid. The status is never about how
  // the work went: as on a GPU, the host learns of a fault when it waits. Launches that follow a
  // fault are accepted, and do not run.
  Status submit(StreamId stream, const Work& work);
  // What `submit` would say to such a launch.
  Status check_launch(const Kernel& kernel, const LaunchConfiguration& configuration);

  // Stream-ordered memory. In a capture, only its address is there yet.
  Result<Address> allocate(StreamId stream, PoolId pool, std::uint64_t bytes);

  // Whether a node of a graph may do this. It notes in a Copy which sides are known to CUDA.
  Status check_action(Action& action);
  // Behind the work of the stream, and behind the earlier launches of that graph.
  Status launch(StreamId stream, ExecutableId id, GraphObservers observers = {});
  Status destroy(ExecutableId id);

  // These submit, and then make the host wait if it would on a GPU.
  Status copy(StreamId stream, const Copy& work, CallMode mode);
  Status fill(StreamId stream, const Fill& work, CallMode mode);

  // Each waits for the whole device, unless the memory is from a pool. The address 0 is no error.
  Status free(Address address);  // device or managed
  Status free_pinned(Address address);
  Status unregister_host(Address address);
  Status free_array(ArrayId id);  // mipmapped or not

  // The host waits: all later work is ordered after what it has waited for.
  Status synchronize();
  Status synchronize(StreamId stream);
  Status synchronize(EventId event);

  // What is left of submitted work. These two do more of it, until a launch pauses at the latest.
  [[nodiscard]] const Backlog& backlog() const { return context_->backlog; }
  bool run_next_step() { return context_->backlog.run_next(); }
  // Without `may_pause`, a kernel that still waits for the host has a deadlock.
  emulator::Pause resume_kernel(bool may_pause);
  // Null if none has paused.
  [[nodiscard]] const Kernel* paused_kernel() const { return context_->paused_kernel; }

  // What ended a kernel early, whether or not the host has waited since.
  [[nodiscard]] Status fault() const { return fault_; }
  // The fault, once a wait has returned it. From then on it is the answer to every call above that
  // takes work, frees or waits, and an API should give it for its other calls too.
  [[nodiscard]] Status sticky_error() const;
  // Destroys all memory, modules, streams and events. It does not cure a fault. The backlog
  // must be empty.
  void reset();

  // Of all work so far, resets or not.
  std::vector<Finding> findings();
  // The line of the latest store by a kernel to this byte. Needs Settings::track_stores.
  std::optional<Location> last_store(Address address);

 private:
  // What a reset takes away.
  struct Context {
    Context(const DeviceOptions& options, const Properties& properties, Handles& handles);

    emulator::Device gpu;
    Pools pools;
    GraphMemory graph_memory{gpu};
    Memory memory;
    Mappings mappings;
    Modules modules;
    Backlog backlog;
    Streams streams;
    Events events;
    Limits limits;
    Arrays arrays;
    Textures textures{arrays, backlog};
    Hints hints;
    Graphs graphs;
    Executables executables;
    Captures captures{graphs, streams};
    const Kernel* paused_kernel = nullptr;
    std::shared_ptr<const Mark> staged_copy;  // the end of the last that has outlasted its call
    // Of the launch that began last, for the kernels that it launches in turn.
    StreamId launch_stream{};
    std::vector<Address> launch_conditions;
  };
  class Replay;
  struct Parent;
  // A graph's own memory need not be there yet for work that is due later.
  enum class Due : std::uint8_t { now, later };

  Status enqueue(StreamId stream, const Launch& work);
  Status enqueue(StreamId stream, const Copy& work);
  Status enqueue(StreamId stream, const Fill& work);
  Status enqueue(StreamId stream, const Free& work);
  Status enqueue(StreamId stream, const HostFunction& work);
  Status enqueue(StreamId stream, const Inspection& work);
  Status enqueue(StreamId stream, const RecordEvent& work);
  Status enqueue(StreamId stream, const WaitEvent& work);

  bool has_registers_for(const Kernel& kernel, const LaunchConfiguration& configuration);
  void add_gpu_step(StreamId stream, std::function<void()> run);
  // Of one that has been checked, be it when its node was made.
  void add_launch(StreamId stream, const Launch& work);
  void run_launch(StreamId stream, const Kernel& kernel, const Launch& work);
  void end_launch(const Kernel& kernel, const emulator::LaunchResult& result);
  void release_in_stream(Address address, StreamId stream);

  // In recording.cpp.
  Status capture(StreamId stream, const Work& work);
  std::optional<Status> capture_event(StreamId stream, const Work& work);
  Status capture_checked(StreamId stream, Action action);
  Status capture_launch(StreamId stream, Launch work);
  Status capture_fill(StreamId stream, Fill work);

  // In child_launches.cpp.
  std::function<bool(const emulator::ChildLaunch&)> judge_of_children(const Kernel& parent);
  const Kernel& kernel_of(const Kernel& parent, const emulator::ChildLaunch& child);
  void run_children(const Kernel& kernel);
  Parent parent_of(const Kernel& kernel, StreamId stream,
                   std::shared_ptr<const emulator::Lineage> lineage);
  StreamId stream_for_child(const Parent& parent, const emulator::ChildWork& child);
  std::optional<Parent> start_child(Parent& parent);
  void end_child(Parent& parent);

  // The point behind the work that the stream has done.
  emulator::Event tail(StreamId stream);
  Status check_copy(const Copy& work, Due due = Due::now);
  Status check_fill(const Fill& work, Due due = Due::now);
  bool can_reach(const PitchedAddress& side, const Extent& extent, bool on_device, Due due);
  // At once, for a step whose turn has come.
  void transfer(StreamId stream, const Copy& work);
  void transfer(StreamId stream, const Fill& work);
  Status release(Address address, MemoryKind kind);
  // What a call returns that has waited for the device.
  Status report_fault();

  DeviceOptions options_;
  Properties properties_;
  Handles handles_;
  std::unique_ptr<Context> context_;
  std::vector<Finding> own_findings_;  // and those from before a reset
  Status fault_ = Status::success;
  bool fault_is_reported_ = false;
};

}  // namespace twinptx::runtime
