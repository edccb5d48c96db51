// How a running thread gets a finding, and how a fault ends its launch.
#pragma once

#include <exception>

#include "emulator/core/worker.h"
#include "model/findings/kernel_faults.h"
#include "model/findings/synchronization.h"

namespace twinptx::emulator {

// Unwinds from a fault to GridRun::proceed. Its finding has been added.
struct LaunchStopped : std::exception {
  explicit LaunchStopped(Fault cause) : fault(cause) {}
  Fault fault;
};

// The emulator's state, as the values of findings hold it.
findings::GpuThread thread_of(const Warp& warp, unsigned lane);
findings::GpuInstruction instruction_of(const Site& site);
findings::GpuAccessKind access_kind_of(const Site& site);
findings::ThreadAccess access_of(const Warp& warp, unsigned lane, const Site& site);
findings::GpuBuffer buffer_of(const Allocation& allocation);
findings::CollectiveCall call_of(const Warp& warp, const LaneGroup& group, unsigned lane);

// Adds a finding at a site, and the launch goes on. See Findings::add for `make`.
template <class Make>
void report(Warp& warp, Rule rule, Severity severity, const Site& site, const Make& make) {
  warp.worker->findings.add({rule, severity, warp.grid->kernel.info.name, &site}, make);
}

// Adds an error at the warp's running micro-op, with the calls that led there. `finding` has a
// rule, a cause and values.
void report_fault(Warp& warp, Finding finding);
// Ends the launch at a `trap`.
[[noreturn]] void stop_at_trap(Warp& warp, unsigned lane);

// Like report_fault, and it ends the launch.
[[noreturn]] void stop_launch(Warp& warp, Fault fault, Finding finding);

}  // namespace twinptx::emulator
