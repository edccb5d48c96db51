// A device's life, its faults, and the work that only orders other work. Launches, copies and
// frees have files of their own.

#include "runtime/core/device.h"

#include <cassert>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace twinptx::runtime {

Device::Context::Context(const DeviceOptions& options, const Properties& properties,
                         Handles& handles)
    : gpu(options.settings),
      pools(handles),
      memory(gpu, pools, graph_memory),
      mappings(gpu, handles),
      modules(gpu, properties, options.code, options.use_nominal_registers),
      streams(gpu, backlog, handles),
      events(handles),
      limits(gpu, properties),
      arrays(memory, handles),
      graphs(handles, graph_memory),
      executables(handles, graphs) {}

Device::Device(DeviceOptions options)
    : options_(std::move(options)), properties_(properties_of(options_.capability)) {
  if (options_.has_many_multiprocessors) {
    properties_.multiprocessors = 16;
  }
  options_.settings.multiprocessors = static_cast<unsigned>(properties_.multiprocessors);
  context_ = std::make_unique<Context>(options_, properties_, handles_);
}

Device::~Device() = default;

void Device::reset() {
  assert(backlog().empty());
  own_findings_ = findings();
  options_.settings.used_device_addresses = context_->gpu.device_extent();
  context_ = std::make_unique<Context>(options_, properties_, handles_);
  if (fault_ != Status::success) {
    fault_ = Status::device_unavailable;
    fault_is_reported_ = true;
  }
}

std::vector<Finding> Device::findings() {
  auto all = own_findings_;
  append(all, context_->gpu.findings());
  return all;
}

std::optional<Location> Device::last_store(Address address) {
  return context_->gpu.last_store(address);
}

Status Device::sticky_error() const { return fault_is_reported_ ? fault_ : Status::success; }

Status Device::report_fault() {
  fault_is_reported_ = fault_ != Status::success;
  return fault_;
}

Status Device::enter(StreamId stream) {
  if (fault_is_reported_) {
    return fault_;
  }
  if (stream == legacy_stream && captures().check_legacy_stream() != Status::success) {
    return Status::capture_implicit;
  }
  return streams().enter(stream);
}

emulator::Event Device::tail(StreamId stream) {
  return context_->gpu.record(static_cast<emulator::Stream>(stream));
}

void Device::add_gpu_step(StreamId stream, std::function<void()> run) {
  streams().add(stream, {.run = std::move(run), .needs_gpu = true});
}

Status Device::submit(StreamId stream, const Work& work) {
  if (const auto status = enter(stream); status != Status::success) {
    return status;
  }
  if (captures().find(stream) != nullptr) {
    return capture(stream, work);
  }
  return std::visit([&](const auto& item) { return enqueue(stream, item); }, work);
}

Status Device::enqueue(StreamId stream, const HostFunction& work) {
  if (!work.call) {
    return Status::invalid_value;
  }
  const auto start = [this, stream, call = work.call] {
    context_->gpu.synchronize(tail(stream));
    call(fault_);
  };
  streams().add(stream, {start});
  if (work.returned) {
    streams().wait(stream, work.returned);
  }
  return Status::success;
}

Status Device::enqueue(StreamId stream, const Inspection& work) {
  context_->backlog.add(stream, {.run = work.call, .needs_gpu = true, .is_inspection = true});
  return Status::success;
}

Status Device::enqueue(StreamId stream, const RecordEvent& work) {
  auto* const event = events().find(work.event);
  if (event == nullptr) {
    return Status::invalid_handle;
  }
  if (event->is_timed) {
    context_->backlog.add(stream, {[this, stream] {
                            context_->gpu.end_overlap(static_cast<emulator::Stream>(stream));
                          }});
  }
  event->mark = streams().mark(stream);
  event->captured = nullptr;
  // Another process takes each record for done.
  if (event->is_interprocess && !event->mark->is_reached) {
    throw Error("the emulator does not support an interprocess event behind work that waits");
  }
  return Status::success;
}

Status Device::enqueue(StreamId stream, const WaitEvent& work) {
  const auto* const event = events().find(work.event);
  if (event == nullptr) {
    return Status::invalid_handle;
  }
  if (event->captured && !work.is_external) {
    return captures().wait(stream, *event);
  }
  if (event->mark) {
    streams().wait(stream, event->mark);
  }
  return Status::success;
}

Status Device::synchronize() {
  if (!backlog().empty()) {
    return Status::not_ready;
  }
  context_->gpu.synchronize();
  return report_fault();
}

Status Device::synchronize(StreamId stream) {
  if (const auto status = enter(stream); status != Status::success) {
    return status;
  }
  if (backlog().holds(stream)) {
    return Status::not_ready;
  }
  context_->gpu.synchronize(tail(stream));
  return report_fault();
}

Status Device::synchronize(EventId event) {
  if (fault_is_reported_) {
    return fault_;
  }
  const auto* const awaited = events().find(event);
  if (awaited == nullptr) {
    return Status::invalid_handle;
  }
  if (awaited->mark) {
    if (!awaited->mark->is_reached) {
      return Status::not_ready;
    }
    context_->gpu.synchronize(awaited->mark->order);
  }
  return report_fault();
}

}  // namespace twinptx::runtime
