// What a graph accepts as a node, and what becomes of the work of a stream that is capturing.

#include <utility>

#include "runtime/core/device.h"

namespace twinptx::runtime {

Status Device::check_action(Action& action) {
  auto* const work = std::get_if<Work>(&action);
  if (const auto* const launch = std::get_if<Launch>(work)) {
    const auto* const kernel = modules().find_kernel(launch->kernel);
    return kernel ? check_launch(*kernel, launch->configuration) : Status::invalid_handle;
  }
  if (auto* const copy = std::get_if<Copy>(work)) {
    const auto status =
        copy->extent.empty() ? Status::invalid_value : check_copy(*copy, Due::later);
    // By these a launch can tell memory that has been freed from the host's own.
    copy->to_device = memory().type_of(copy->to.start) != MemoryType::pageable;
    copy->from_device = memory().type_of(copy->from.start) != MemoryType::pageable;
    return status;
  }
  if (const auto* const fill = std::get_if<Fill>(work)) {
    return fill->extent.empty() ? Status::invalid_value : check_fill(*fill, Due::later);
  }
  const auto* const record = std::get_if<RecordEvent>(work);
  const auto* const wait = std::get_if<WaitEvent>(work);
  const auto* const call = std::get_if<HostCall>(&action);
  const bool is_missing = (record && !events().find(record->event)) ||
                          (wait && !events().find(wait->event)) || (call && !call->function);
  return is_missing ? Status::invalid_value : Status::success;
}

// Events pass the capture on, unless they are external.
std::optional<Status> Device::capture_event(StreamId stream, const Work& work) {
  const auto* const record = std::get_if<RecordEvent>(&work);
  const auto* const wait = std::get_if<WaitEvent>(&work);
  if ((!record || record->is_external) && (!wait || wait->is_external)) {
    return std::nullopt;
  }
  auto* const event = events().find(record ? record->event : wait->event);
  if (event == nullptr) {
    return Status::invalid_handle;
  }
  if (wait != nullptr) {
    return captures().wait(stream, *event);
  }
  event->captured = std::make_shared<const CapturePoint>(*captures().find(stream));
  return Status::success;
}

Status Device::capture_checked(StreamId stream, Action action) {
  const auto status = check_action(action);
  return status == Status::success ? captures().add(stream, std::move(action)) : status;
}

// Its events become edges, and need not outlive the capture.
Status Device::capture_launch(StreamId stream, Launch work) {
  const auto signals = std::exchange(work.configuration.events, {});
  if (const auto status = capture_checked(stream, std::move(work)); status != Status::success) {
    return status;
  }
  for (const auto& [id, point] : signals) {
    auto behind = *captures().find(stream);
    behind.dependencies.front().data = edge_from(point);
    if (auto* const event = events().find(id)) {
      event->captured = std::make_shared<const CapturePoint>(std::move(behind));
    }
  }
  return Status::success;
}

// A node fills one slice.
Status Device::capture_fill(StreamId stream, Fill work) {
  auto status = Status::success;
  for (auto slices = std::exchange(work.extent.depth, 1); slices > 0 && status == Status::success;
       --slices) {
    status = capture_checked(stream, work);
    work.to.start += work.to.slice_pitch;
  }
  return status;
}

Status Device::capture(StreamId stream, const Work& work) {
  if (std::holds_alternative<Inspection>(work)) {
    return Status::not_supported;
  }
  if (!captures().find(stream)->capture->is_valid) {
    return Status::capture_invalidated;
  }
  if (const auto status = capture_event(stream, work)) {
    return *status;
  }
  if (const auto* const host = std::get_if<HostFunction>(&work)) {
    return host->as_node ? capture_checked(stream, *host->as_node)
                         : captures().check_uncapturable(stream);
  }
  if (const auto* const launch = std::get_if<Launch>(&work)) {
    return capture_launch(stream, *launch);
  }
  const auto* const copy = std::get_if<Copy>(&work);
  const auto* const fill = std::get_if<Fill>(&work);
  const auto* const free = std::get_if<Free>(&work);
  if ((copy && copy->extent.empty()) || (fill && fill->extent.empty()) ||
      (free && free->address == 0)) {
    return Status::success;
  }
  return fill != nullptr ? capture_fill(stream, *fill) : capture_checked(stream, work);
}

Result<Address> Device::allocate(StreamId stream, PoolId pool, std::uint64_t bytes) {
  const auto* const point = captures().find(stream);
  if (point == nullptr) {
    return memory().allocate_from(pool, bytes);
  }
  if (!point->capture->is_valid) {
    return {Status::capture_invalidated};
  }
  return bytes == 0 ? Result<Address>{} : captures().add_allocation(stream, bytes);
}

}  // namespace twinptx::runtime
