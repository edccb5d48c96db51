// The stream of events that checks listen to: what kernels and the host do to memory, and all that
// orders it.
//
// The core runs a kernel the same way whoever listens. A check changes nothing of the run, and
// tells what it sees through the worker's Findings. Only Settings::observer may fill memory as it
// is first touched, or end the launch. One that is not added costs nothing.
#pragma once

#include <vector>

#include "emulator/core/execution.h"
#include "emulator/core/stream_order.h"
#include "emulator/core/warp_access.h"
#include "model/findings/kernel_faults.h"

namespace twinptx::emulator {

// One lane's access that cannot be made.
struct BadAccess {
  const Site& site;
  unsigned lane = 0;
  Address address = 0;
  const Buffer* buffer = nullptr;  // that holds the address, if any does
  findings::AccessProblem problem = findings::AccessProblem::out_of_bounds;
};

// A copy, fill or stream-ordered free that the host has asked for. It has at least one byte.
struct Transfer {
  struct Side {
    Buffer* buffer = nullptr;  // null for plain host memory
    std::uint64_t offset = 0;
    std::byte* data = nullptr;  // at `offset`
  };
  TransferKind kind = TransferKind::copy;
  std::uint64_t bytes = 0;
  Side to;
  Side from;          // of a copy
  std::byte value{};  // of a fill
};

struct TensorCopyStart {
  const AsyncTicket& ticket;
  Address tensor = 0;
  Address tile = 0;
  std::array<std::int64_t, 5> start{};  // the coordinates of its box
  Mask multicast_ranks = 0;
};

// What the lanes of an atomic have done.
struct AtomicOutcome {
  Mask stored = 0;             // all but those whose compare-and-swap has failed
  Mask changed = 0;            // those that have left another value than they found
  std::uint64_t replaced = 0;  // the value that one of the latter found
};

// Instructions that run one after another, numbered as ptx::control_flow does.
struct BasicBlock {
  const DeviceFunction* function = nullptr;
  std::uint32_t number = 0;
  std::uint32_t instructions = 0;
};

class Listener {
 public:
  // The frequent events are sent only to those who ask for them.
  struct Topics {
    bool accesses = false;
    bool synchronization = false;
    bool control = false;       // only for Settings::observer
    bool instructions = false;  // only with Settings::counts
  };

  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  [[nodiscard]] virtual Topics topics() const { return {}; }

  // The end comes however the launch ends. Blocks that a fault cuts short get no end of their own.
  virtual void on_launch_begin(const Grid& /*grid*/) {}
  virtual void on_launch_end() {}
  // These two come before those of its blocks.
  virtual void on_cluster_begin(Cluster& /*cluster*/) {}
  virtual void on_cluster_end(Cluster& /*cluster*/) {}
  virtual void on_block_begin(ThreadBlock& /*block*/) {}
  virtual void on_block_end(ThreadBlock& /*block*/) {}
  // New memory from the host or from malloc in a kernel, or a block's copy of a shared variable.
  virtual void on_allocate(Buffer& /*buffer*/) {}
  // A kernel is about to free it.
  virtual void on_free(const Buffer& /*buffer*/) {}
  // Comes before the bytes change.
  virtual void on_transfer(const Transfer& /*transfer*/) {}
  // A bulk copy has started, of which this is one stretch. With no source, it writes constants.
  virtual void on_bulk_copy(const Transfer& /*transfer*/) {}
  // The host has waited for some or all of the work so far.
  virtual void on_host_wait() {}
  // The launch ends right after it.
  virtual void on_bad_access(Warp& /*warp*/, const BadAccess& /*access*/) {}

  // Topics::accesses. They are in global, constant or shared memory and within bounds, and come
  // before the bytes are touched. `values` is null unless it is a plain store.
  virtual void on_access(Warp& /*warp*/, const WarpAccess& /*access*/, const Site& /*site*/,
                         const StoredValues* /*values*/) {}
  // An asynchronous copy has started, and may write from now on. on_access follows when it does.
  virtual void on_async_store(Warp& /*warp*/, const WarpAccess& /*access*/, const Site& /*site*/,
                              const StoredValues& /*values*/) {}
  // An operation of async_proxy.h has started, and may make this access from now on. Its lanes are
  // no threads.
  virtual void on_async_access(const AsyncTicket& /*ticket*/, const WarpAccess& /*access*/,
                               const Site& /*site*/) {}
  // Comes before all else that is heard of the copy's data.
  virtual void on_tensor_copy(const TensorCopyStart& /*copy*/) {}
  // While Warp::is_traced, before each micro-op. Its guard has yet to be tested.
  virtual void on_step(Warp& /*warp*/, const MicroOp& /*op*/, Mask /*lanes*/) {}

  // Topics::synchronization.
  // Follows on_access for a Site::is_atomic, once the bytes have been touched.
  virtual void on_atomic(Warp& /*warp*/, const WarpAccess& /*access*/, const Site& /*site*/,
                         const AtomicOutcome& /*outcome*/) {}
  // An asynchronous copy has read these values at its start, and might as well have done so now.
  virtual void on_async_load_end(Warp& /*warp*/, const WarpAccess& /*access*/, const Site& /*site*/,
                                 const StoredValues& /*values*/) {}
  virtual void on_fence(Warp& /*warp*/, Mask /*lanes*/, const Site& /*site*/) {}
  // The lanes have passed values to each other, as by a shuffle or a vote.
  virtual void on_exchange(Warp& /*warp*/, Mask /*lanes*/, const Site& /*site*/) {}
  // The lane has added the last of DeviceRuntime::children.
  virtual void on_child_work(Warp& /*warp*/, unsigned /*lane*/) {}
  virtual void on_warp_barrier(Warp& /*warp*/, Mask /*lanes*/) {}
  // In these two, ThreadBlock::barriers[number] says which warps have arrived and which wait.
  virtual void on_barrier_arrive(Warp& /*warp*/, unsigned /*number*/) {}
  virtual void on_barrier_complete(ThreadBlock& /*block*/, unsigned /*number*/) {}
  // griddepcontrol.wait and griddepcontrol.launch_dependents.
  virtual void on_dependency_wait(Warp& /*warp*/, Mask /*lanes*/) {}
  virtual void on_trigger(Warp& /*warp*/, Mask /*lanes*/) {}

  virtual void on_cluster_arrive(Warp& /*warp*/, Mask /*lanes*/, const Site& /*site*/) {}
  virtual void on_cluster_barrier_complete(Cluster& /*cluster*/) {}
  virtual void on_cluster_wait(Warp& /*warp*/, Mask /*lanes*/) {}
  // The lanes are those of the ticket's warp. async_proxy.h explains the first two.
  virtual void on_async_start(const AsyncTicket& /*ticket*/, Mask /*lanes*/) {}
  virtual void on_async_wait(const AsyncTicket& /*ticket*/, Mask /*lanes*/) {}
  // A copy has landed, and tells its mbarrier.
  virtual void on_async_arrival(const AsyncTicket& /*ticket*/) {}

  // Topics::control.
  // `jumping` are the lanes that take its conditional jump, or all if it has none.
  virtual void on_basic_block(Warp& /*warp*/, const BasicBlock& /*block*/, Mask /*lanes*/,
                              Mask /*jumping*/) {}
  virtual void on_division_by_zero(Warp& /*warp*/, const Site& /*site*/) {}

  // Topics::instructions.
  // The lanes are about to run an instruction of machine code, whose guard holds in `guarded`.
  virtual void on_instruction(Warp& /*warp*/, const MachineInstruction& /*instruction*/,
                              Mask /*lanes*/, Mask /*guarded*/) {}
  virtual void on_local_access(Warp& /*warp*/, const WarpAccess& /*access*/, const Site& /*site*/) {
  }
};

// They hear each event in the order in which they were added.
class Listeners {
 public:
  using List = std::vector<Listener*>;

  // The listener must outlive this.
  void add(Listener& listener) {
    all_.push_back(&listener);
    if (listener.topics().accesses) {
      of_accesses_.push_back(&listener);
    }
    if (listener.topics().synchronization) {
      of_synchronization_.push_back(&listener);
    }
    if (listener.topics().control) {
      of_control_.push_back(&listener);
    }
    if (listener.topics().instructions) {
      of_instructions_.push_back(&listener);
    }
  }

  // Between launches.
  void remove(Listener& listener) {
    for (auto* list :
         {&all_, &of_accesses_, &of_synchronization_, &of_control_, &of_instructions_}) {
      std::erase(*list, &listener);
    }
  }

  [[nodiscard]] const List& all() const { return all_; }
  [[nodiscard]] const List& of_accesses() const { return of_accesses_; }
  [[nodiscard]] const List& of_synchronization() const { return of_synchronization_; }
  [[nodiscard]] const List& of_control() const { return of_control_; }
  [[nodiscard]] const List& of_instructions() const { return of_instructions_; }

 private:
  List all_;
  List of_accesses_;
  List of_synchronization_;
  List of_control_;
  List of_instructions_;
};

}  // namespace twinptx::emulator
