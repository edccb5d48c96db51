#include "runtime/cudart/contexts.h"

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {

Context& Contexts::create(unsigned flags) {
  return all_.emplace_back(Context{.is_live = true, .flags = flags, .number = all_.size() + 1});
}

Context* Contexts::find(const void* handle) {
  const auto found = std::ranges::find(all_, handle, [](const Context& each) { return &each; });
  return found == all_.end() ? nullptr : &*found;
}

std::vector<Context*>& Contexts::stack() {
  // Never destroyed: a program's own destructors still call CUDA.
  thread_local auto* const contexts = new std::vector<Context*>;
  return *contexts;
}

void Contexts::set_current(Context* context) {
  if (!stack().empty()) {
    stack().pop_back();
  }
  if (context != nullptr) {
    stack().push_back(context);
  }
}

bool Contexts::enter_runtime() {
  if (current() == nullptr) {
    set_current(&primary());
  }
  if (current() == &primary()) {
    primary().is_live = true;
    runtime_retains_primary_ = true;
  }
  return current()->is_live;
}

void Contexts::retain_primary() {
  ++primary_retains_;
  primary().is_live = true;
}

cudaError_t Contexts::release_primary() {
  if (primary_retains_ == 0) {
    return runtime_retains_primary_ ? cudaSuccess : cudaErrorDeviceUninitialized;
  }
  if (primary_retains_ == 1 && !runtime_retains_primary_) {
    if (const auto error = end(primary()); error != cudaSuccess) {
      return error;
    }
  }
  --primary_retains_;
  return cudaSuccess;
}

void Contexts::free_memory_of(const Context& context, Device& device) {
  for (const auto* const allocation : device.memory().allocations()) {
    const auto start = allocation->address;
    const bool is_owned = allocation->name.empty() && !device.memory().is_from_pool(start) &&
                          device.mappings().find(start) == nullptr;
    if (!is_owned || &owner_of(start) != &context) {
      continue;
    }
    if (allocation->kind == MemoryKind::pinned) {
      device.free_pinned(start);
    } else if (allocation->kind == MemoryKind::registered) {
      device.unregister_host(start);
    } else {
      device.free(start);
    }
  }
}

cudaError_t Contexts::end(Context& context) {
  auto* const device = process().device.get();
  if (device != nullptr && is_in_host_function()) {
    return cudaErrorNotPermitted;
  }
  if (device != nullptr && !device->backlog().empty()) {
    return is_forked() ? cudaErrorInitializationError : cudaErrorNotReady;
  }
  context.is_live = false;
  context.flags = 0;
  process().registry.unload_modules_of(context);
  if (device == nullptr) {
    return cudaSuccess;
  }
  const bool has_other_users =
      std::ranges::any_of(all_, &Context::is_live) || !device->mappings().empty();
  if (&context == &primary() && !has_other_users) {
    device->reset();
    process().registry.reload(*device);
  } else {
    free_memory_of(context, *device);
  }
  return cudaSuccess;
}

void Contexts::own(Address start) {
  if (current() == nullptr || current() == &primary()) {
    owners_.erase(start);
  } else {
    owners_[start] = current();
  }
}

Context& Contexts::owner_of(Address start) {
  const auto entry = owners_.find(start);
  return entry == owners_.end() ? primary() : *entry->second;
}

}  // namespace twinptx::runtime::cudart
