#include "runtime/core/memory.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace twinptx::runtime {
namespace {

bool is_variable(const Allocation& allocation) { return !allocation.name.empty(); }

}  // namespace

Result<Address> Memory::allocate(std::uint64_t bytes, MemoryKind kind) {
  if (bytes == 0) {
    return {Status::success, 0};
  }
  const auto* const allocation = gpu_.allocate(bytes, kind);
  if (allocation == nullptr) {
    return {Status::out_of_memory};
  }
  return {Status::success, allocation->address};
}

Result<Address> Memory::allocate_device(std::uint64_t bytes) {
  return allocate(bytes, MemoryKind::device);
}

Result<Address> Memory::allocate_managed(std::uint64_t bytes) {
  return allocate(bytes, MemoryKind::managed);
}

Result<Address> Memory::allocate_pinned(std::uint64_t bytes, unsigned flags) {
  const auto result = allocate(bytes, MemoryKind::pinned);
  if (result.value != 0) {
    host_flags_[result.value] = flags;
  }
  return result;
}

Result<Address> Memory::allocate_from(PoolId pool, std::uint64_t bytes) {
  auto* const source = pools_.find(pool);
  if (source == nullptr) {
    return {Status::invalid_value};
  }
  const auto result = allocate(bytes, MemoryKind::device);
  if (result.value != 0) {
    pool_of_[result.value] = pool;
    source->used_bytes += bytes;
    source->most_used_bytes = std::max(source->most_used_bytes, source->used_bytes);
    source->most_reserved_bytes = std::max(source->most_reserved_bytes, source->used_bytes);
  }
  return result;
}

Status Memory::register_host(void* pointer, std::uint64_t bytes, unsigned flags) {
  const auto start = reinterpret_cast<Address>(pointer);
  if (start == 0 || bytes == 0) {
    return Status::invalid_value;
  }
  if (const auto* const owner = find(start); owner && owner->kind != MemoryKind::registered) {
    return Status::invalid_value;
  }
  if (gpu_.register_host(pointer, bytes) == nullptr) {
    return Status::already_registered;
  }
  host_flags_[start] = flags;
  return Status::success;
}

const SharedPages& Memory::share(Address start) {
  assert(was_allocated(start, MemoryKind::device));
  auto& pages = shared_[start];
  if (!pages) {
    const auto* const allocation = find(start);
    pages = SharedPages::create(allocation->bytes);
    std::memcpy(pages->data(), allocation->data, allocation->bytes);
    gpu_.replace_storage(start, storage_of(pages));
  }
  return *pages;
}

Address Memory::adopt(const std::shared_ptr<SharedPages>& pages) {
  const auto start = gpu_.reserve(pages->bytes());
  gpu_.map(start, pages->bytes(), storage_of(pages), /*read_only=*/false);
  shared_[start] = pages;
  return start;
}

std::optional<PoolId> Memory::pool_of(Address start) const {
  const auto entry = pool_of_.find(start);
  if (entry == pool_of_.end()) {
    return std::nullopt;
  }
  return entry->second;
}

void Memory::release(Address start) {
  assert(!is_from_pool(start));
  host_flags_.erase(start);
  shared_.erase(start);
  [[maybe_unused]] const bool was_live = gpu_.release(start);
  assert(was_live);
}

void Memory::release_in_stream(Address start, StreamId stream) {
  assert(was_allocated(start, MemoryKind::device));
  if (const auto entry = pool_of_.extract(start)) {
    // The memory may have outlived its pool.
    if (auto* const pool = pools_.find(entry.mapped())) {
      const auto bytes = find(start)->bytes;
      assert(bytes <= pool->used_bytes);
      pool->used_bytes -= bytes;
    }
  }
  shared_.erase(start);
  gpu_.release_async(start, static_cast<emulator::Stream>(stream));
}

const Allocation* Memory::find(Address address) const { return gpu_.find_allocation(address); }

bool Memory::was_allocated(Address address, MemoryKind kind) const {
  const auto* const allocation = find(address);
  return allocation != nullptr && allocation->address == address && allocation->kind == kind &&
         !is_variable(*allocation);
}

MemoryType Memory::type_of(Address address) const {
  const auto* const allocation = find(address);
  if (allocation == nullptr) {
    return of_graphs_.find(address) != nullptr ? MemoryType::device : MemoryType::pageable;
  }
  switch (allocation->kind) {
    case MemoryKind::pinned:
    case MemoryKind::registered:
      return MemoryType::page_locked;
    case MemoryKind::managed:
      return MemoryType::managed;
    default:
      return MemoryType::device;
  }
}

bool Memory::is_managed_range(Address start, std::uint64_t bytes) const {
  const auto* const allocation = find(start);
  if (allocation == nullptr || allocation->kind != MemoryKind::managed) {
    return false;
  }
  const auto room = allocation->address + allocation->bytes - start;
  return bytes > 0 && bytes <= room;
}

std::optional<unsigned> Memory::host_flags(Address address) const {
  if (type_of(address) != MemoryType::page_locked) {
    return std::nullopt;
  }
  return host_flags_.at(find(address)->address);
}

std::vector<const Allocation*> Memory::variables() const {
  auto allocations = gpu_.allocations();
  std::erase_if(allocations, [](const Allocation* each) { return !is_variable(*each); });
  return allocations;
}

std::uint64_t Memory::total_bytes() const { return gpu_.settings().memory_limit_bytes; }

std::uint64_t Memory::free_bytes() const {
  return total_bytes() - std::min(total_bytes(), gpu_.allocated_bytes());
}

}  // namespace twinptx::runtime
