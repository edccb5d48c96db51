// The ways to give memory back, which differ in what they wait for.

#include "runtime/core/device.h"

namespace twinptx::runtime {

// A free that had to wait for its turn may find that another has come first.
void Device::release_in_stream(Address address, StreamId stream) {
  if (memory().was_allocated(address, MemoryKind::device)) {
    memory().release_in_stream(address, stream);
  }
}

Status Device::release(Address address, MemoryKind kind) {
  if (fault_is_reported_) {
    return fault_;
  }
  if (address == 0) {
    return Status::success;
  }
  const bool is_of_graph = kind == MemoryKind::device && graph_memory().is_live(address);
  if ((!is_of_graph && !memory().was_allocated(address, kind)) ||
      mappings().find(address) != nullptr) {
    return Status::invalid_value;
  }
  if (memory().is_from_pool(address)) {
    const auto stream = handles_.unordered_stream();
    context_->backlog.add(stream,
                          {.run = [this, address, stream] { release_in_stream(address, stream); },
                           .needs_gpu = true});
    return Status::success;
  }
  const auto status = synchronize();
  // A fault may have kept a graph from allocating it.
  if (status != Status::not_ready && memory().was_allocated(address, kind)) {
    graph_memory().set_live(address, false);
    memory().release(address);
  }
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

// A level lasts as long as its mipmap does.
Status Device::free_array(ArrayId id) {
  const auto* const array = arrays().find_any(id);
  if (array == nullptr || array->is_level) {
    return array != nullptr || id == ArrayId{} ? Status::success : Status::invalid_handle;
  }
  const auto status = free(array->levels.front().start);
  if (status != Status::not_ready) {
    arrays().forget(id);
  }
  return status;
}

Status Device::enqueue(StreamId stream, const Free& work) {
  if (work.address == 0) {
    return Status::success;
  }
  if (memory().was_allocated(work.address, MemoryKind::managed)) {
    return Status::not_supported;
  }
  const bool is_live = memory().was_allocated(work.address, MemoryKind::device) ||
                       graph_memory().is_live(work.address);
  if (!is_live || mappings().find(work.address) != nullptr) {
    return Status::invalid_value;
  }
  graph_memory().set_live(work.address, false);
  add_gpu_step(stream, [this, work, stream] { release_in_stream(work.address, stream); });
  return Status::success;
}

}  // namespace twinptx::runtime
