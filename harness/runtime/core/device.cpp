// A device's life, its faults, and the work that only orders other work. Launches, copies and
// frees have files of their own.

#include "runtime/core/device.h"

#include <utility>

#include "support/text.h"

namespace twinptx::runtime {

Device::Context::Context(const DeviceOptions& options, const Properties& properties,
                         Handles& handles)
    : gpu(options.settings),
      pools(handles),
      memory(gpu, pools),
      modules(gpu, properties, options.use_nominal_registers),
      streams(gpu, handles),
      events(handles),
      limits(gpu, properties) {}

Device::Device(DeviceOptions options)
    : options_(std::move(options)), properties_(properties_of(options_.capability)) {
  options_.settings.multiprocessors = static_cast<unsigned>(properties_.multiprocessors);
  context_ = std::make_unique<Context>(options_, properties_, handles_);
}

Device::~Device() = default;

void Device::reset() {
  findings_before_reset_ = findings();
  context_ = std::make_unique<Context>(options_, properties_, handles_);
  if (fault_ != Status::success) {
    fault_ = Status::device_unavailable;
    fault_is_reported_ = true;
  }
}

std::vector<Finding> Device::findings() {
  auto all = findings_before_reset_;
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
  return streams().enter(stream);
}

Status Device::submit(StreamId stream, const Work& work) {
  if (const auto status = enter(stream); status != Status::success) {
    return status;
  }
  return std::visit([&](const auto& item) { return execute(stream, item); }, work);
}

Status Device::execute(StreamId stream, const HostFunction& work) {
  if (!work.call) {
    return Status::invalid_value;
  }
  context_->gpu.synchronize(streams().tail(stream));
  work.call(fault_);
  return Status::success;
}

Status Device::execute(StreamId stream, const RecordEvent& work) {
  auto* const event = events().find(work.event);
  if (event == nullptr) {
    return Status::invalid_handle;
  }
  event->mark = streams().tail(stream);
  event->time = std::chrono::steady_clock::now();
  return Status::success;
}

Status Device::execute(StreamId stream, const WaitEvent& work) {
  const auto* const event = events().find(work.event);
  if (event == nullptr) {
    return Status::invalid_handle;
  }
  if (event->mark) {
    streams().wait(stream, *event->mark);
  }
  return Status::success;
}

Status Device::synchronize() {
  context_->gpu.synchronize();
  return report_fault();
}

Status Device::synchronize(StreamId stream) {
  if (const auto status = enter(stream); status != Status::success) {
    return status;
  }
  context_->gpu.synchronize(streams().tail(stream));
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
    context_->gpu.synchronize(*awaited->mark);
  }
  return report_fault();
}

}  // namespace twinptx::runtime
