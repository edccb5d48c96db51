// The ways to give memory back, which differ in what they wait for.

#include "runtime/core/device.h"

namespace twinptx::runtime {

Status Device::release(Address address, MemoryKind kind) {
  if (fault_is_reported_) {
    return fault_;
  }
  if (address == 0) {
    return Status::success;
  }
  if (!memory().was_allocated(address, kind)) {
    return Status::invalid_value;
  }
  if (memory().is_from_pool(address)) {
    memory().release_in_stream(address, handles_.unordered_stream());
    return Status::success;
  }
  const auto status = synchronize();
  memory().release(address);
  return status;
}

Status Device::free(Address address) {
  if (memory().type_of(address) == MemoryType::managed) {
    return release(address, MemoryKind::managed);
  }
  return release(address, MemoryKind::device);
}

Status Device::free_pinned(Address address) { return release(address, MemoryKind::pinned); }

Status Device::unregister_host(Address address) {
  if (!fault_is_reported_ && memory().find(address) == nullptr) {
    return Status::not_registered;
  }
  return release(address, MemoryKind::registered);
}

Status Device::execute(StreamId stream, const Free& work) {
  if (work.address == 0) {
    return Status::success;
  }
  if (memory().was_allocated(work.address, MemoryKind::managed)) {
    return Status::not_supported;
  }
  if (!memory().was_allocated(work.address, MemoryKind::device)) {
    return Status::invalid_value;
  }
  memory().release_in_stream(work.address, stream);
  return Status::success;
}

}  // namespace twinptx::runtime
