#include "runtime/core/mappings.h"

#include <bit>
#include <utility>

namespace twinptx::runtime {
namespace {

bool is_whole_pages(std::uint64_t bytes) { return bytes % Mappings::granularity_bytes == 0; }

}  // namespace

Result<emulator::Address> Mappings::reserve(std::uint64_t bytes, std::uint64_t alignment) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 42;
  if (bytes == 0 || !is_whole_pages(bytes) || std::popcount(alignment) > 1) {
    return {Status::invalid_value};
  }
  if (bytes > most_bytes || alignment > most_bytes) {
    return {Status::out_of_memory};
  }
  alignment = std::max(alignment, granularity_bytes);
  const auto start = (gpu_.reserve(bytes + alignment) + alignment - 1) / alignment * alignment;
  reserved_[start] = bytes;
  return {Status::success, start};
}

Status Mappings::free_addresses(Address start, std::uint64_t bytes) {
  const auto entry = reserved_.find(start);
  if (entry == reserved_.end() || entry->second != bytes || has_mapping_in(start, bytes)) {
    return Status::invalid_value;
  }
  reserved_.erase(entry);
  return Status::success;
}

PhysicalId Mappings::add(PhysicalMemory memory) {
  const auto id = handles_.next<PhysicalId>();
  physical_[id] = std::move(memory);
  return id;
}

PhysicalMemory* Mappings::find(PhysicalId id) {
  const auto entry = physical_.find(id);
  return entry == physical_.end() ? nullptr : &entry->second;
}

Status Mappings::release(PhysicalId id) {
  auto* const memory = find(id);
  const auto uses =
      std::ranges::count(mappings_, id, [](auto& each) { return each.second.memory; });
  if (memory == nullptr || memory->references <= uses) {
    return Status::invalid_value;
  }
  if (--memory->references == 0) {
    physical_.erase(id);
  }
  return Status::success;
}

bool Mappings::is_reserved(Address start, std::uint64_t bytes) const {
  const auto next = reserved_.upper_bound(start);
  if (next == reserved_.begin()) {
    return false;
  }
  const auto& [first, size] = *std::prev(next);
  return start - first < size && bytes <= size - (start - first);
}

bool Mappings::has_mapping_in(Address start, std::uint64_t bytes) const {
  const auto next = mappings_.lower_bound(start);
  return find(start) != nullptr || (next != mappings_.end() && next->first - start < bytes);
}

Status Mappings::map(Address start, std::uint64_t bytes, PhysicalId id) {
  auto* const memory = find(id);
  if (memory == nullptr || bytes == 0 || !is_whole_pages(start) || !is_whole_pages(bytes)) {
    return Status::invalid_value;
  }
  if (bytes != memory->pages->bytes()) {
    return Status::not_supported;
  }
  if (!is_reserved(start, bytes) || has_mapping_in(start, bytes)) {
    return Status::invalid_value;
  }
  ++memory->references;
  mappings_[start] = {bytes, id};
  return Status::success;
}

std::vector<emulator::Address> Mappings::whole_mappings(Address start, std::uint64_t bytes) const {
  std::vector<Address> starts;
  auto end = start;
  for (; end - start < bytes && mappings_.contains(end); end += mappings_.at(end).bytes) {
    starts.push_back(end);
  }
  if (end - start != bytes) {
    starts.clear();
  }
  return starts;
}

void Mappings::change_access(Address start, Access access) {
  auto& mapping = mappings_.at(start);
  const auto before = std::exchange(mapping.access, access);
  if (before != access && before != Access::none) {
    gpu_.release(start);
  }
  if (before == access || access == Access::none) {
    return;
  }
  auto& memory = physical_.at(mapping.memory);
  gpu_.map(start, mapping.bytes, storage_of(memory.pages), access == Access::read);
  if (std::exchange(memory.is_unwritten, false)) {
    gpu_.forget_writes(start);
    return;
  }
  // A write through one address is no write to another, as far as the checks can tell.
  for (const auto& [alias, other] : mappings_) {
    if (other.memory == mapping.memory && other.access != Access::none) {
      gpu_.replace_storage(alias, storage_of(memory.pages));
    }
  }
}

Status Mappings::unmap(Address start, std::uint64_t bytes) {
  if (is_reserved(start, bytes) && !has_mapping_in(start, bytes)) {
    return Status::success;
  }
  const auto starts = whole_mappings(start, bytes);
  for (const auto each : starts) {
    change_access(each, Access::none);
    release(mappings_.extract(each).mapped().memory);
  }
  return starts.empty() ? Status::invalid_value : Status::success;
}

Status Mappings::set_access(Address start, std::uint64_t bytes, Access access) {
  const auto starts = whole_mappings(start, bytes);
  for (const auto each : starts) {
    change_access(each, access);
  }
  return starts.empty() ? Status::invalid_value : Status::success;
}

const Mapping* Mappings::find(Address address) const {
  const auto next = mappings_.upper_bound(address);
  if (next == mappings_.begin()) {
    return nullptr;
  }
  const auto& [start, mapping] = *std::prev(next);
  return address - start < mapping.bytes ? &mapping : nullptr;
}

std::uint64_t Mappings::accessible_bytes(Address start) const {
  auto end = start;
  while (find(end) != nullptr && find(end)->access != Access::none) {
    const auto& allocation = *gpu_.find_allocation(end);
    end = allocation.address + allocation.bytes;
  }
  return end - start;
}

}  // namespace twinptx::runtime
