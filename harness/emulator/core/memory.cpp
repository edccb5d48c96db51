#include "emulator/core/memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "model/symbol_name.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

constexpr std::size_t remembered_frees = 1 << 16;

struct AddressRange {
  Address first;
  Address last;
  std::uint64_t gap;
};

AddressRange addresses_for(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::constant:
      return {constant_window, constant_window + (Address{1} << 31), 1 << 14};
    case MemoryKind::variable:
      return {variable_window, heap_window, 1 << 20};
    case MemoryKind::heap:
      return {heap_window, device_window, 1 << 12};
    default:
      return {device_window, windows_end, 1 << 20};
  }
}

// With a page to spare, which keeps the next mapping at a distance.
std::shared_ptr<void> map_host_memory(std::uint64_t bytes) {
  const auto size = bytes + 4096;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    return nullptr;
  }
  return {memory, [size](void* pointer) { munmap(pointer, size); }};
}

}  // namespace

void StoreSites::set(std::uint64_t offset, std::uint64_t bytes, const Site* site) {
  if (site == nullptr && pages_.empty()) {
    return;
  }
  while (bytes > 0) {
    const auto count = std::min(bytes, page_bytes - offset % page_bytes);
    if (site != nullptr || pages_.contains(offset / page_bytes)) {
      std::fill_n(&pages_[offset / page_bytes][offset % page_bytes], count,
                  site == nullptr ? 0 : site->number + 1);
    }
    offset += count;
    bytes -= count;
  }
}

std::optional<std::uint32_t> StoreSites::site_number(std::uint64_t offset) const {
  const auto page = pages_.find(offset / page_bytes);
  const auto entry = page == pages_.end() ? 0 : page->second[offset % page_bytes];
  return entry == 0 ? std::nullopt : std::optional(entry - 1);
}

void Buffer::own_zeros() {
  storage = {allocate_zeros(bytes), FreeMemory()};
  data = static_cast<std::byte*>(storage.get());
}

std::string variable_name(const Allocation& allocation) {
  const auto name = canonical_name(allocation.name).name;
  const auto scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

std::string describe(const Allocation& allocation) {
  std::string what;
  if (in_window(allocation.address, parameter_window)) {
    what = "the kernel's parameters";
  } else if (in_window(allocation.address, shared_window)) {
    what = allocation.name.empty() ? "dynamic shared memory"
                                   : "shared variable " + variable_name(allocation);
  } else if (!allocation.name.empty()) {
    what = "variable " + variable_name(allocation);
  } else if (allocation.number != 0) {
    what = fmt::format("allocation {}", allocation.number);
  } else {
    what = "memory from malloc";
  }
  return fmt::format("{} ({})", what,
                     count_of(static_cast<std::int64_t>(allocation.bytes), "byte"));
}

Address Memory::reserve(std::uint64_t bytes, MemoryKind kind) {
  const auto range = addresses_for(kind);
  auto& used = used_addresses_[kind];
  // Twice the size, so that an index which is off by a whole array still hits nothing.
  const auto room = round_up(2 * bytes, range.gap) + range.gap;
  if (bytes > range.last - range.first || room > range.last - range.first - used) {
    throw Error("the program has used up the emulator's addresses, which are never used twice");
  }
  const auto address = range.first + used + range.gap;
  used += room;
  return address;
}

Buffer& Memory::insert(Address address, std::uint64_t bytes, MemoryKind kind) {
  auto& entry = live_[address];
  entry.age = ++ages_;
  static_cast<Allocation&>(entry.buffer) = {.address = address, .bytes = bytes, .kind = kind};
  return entry.buffer;
}

Buffer* Memory::create(std::uint64_t bytes, MemoryKind kind) {
  const bool on_host = kind == MemoryKind::managed || kind == MemoryKind::pinned;
  auto storage = on_host ? map_host_memory(bytes)
                         : std::shared_ptr<void>(std::calloc(bytes + 1, 1), FreeMemory());
  if (!storage) {
    return nullptr;
  }
  auto& buffer = insert(on_host ? reinterpret_cast<Address>(storage.get()) : reserve(bytes, kind),
                        bytes, kind);
  buffer.data = static_cast<std::byte*>(storage.get());
  buffer.storage = std::move(storage);
  return &buffer;
}

std::uint64_t* Memory::usage_of(const Allocation& allocation) {
  if (allocation.kind == MemoryKind::registered || !allocation.name.empty()) {
    return nullptr;
  }
  return allocation.kind == MemoryKind::heap ? &heap_bytes_ : &allocated_bytes_;
}

Buffer* Memory::allocate(std::uint64_t bytes, MemoryKind kind) {
  const bool on_heap = kind == MemoryKind::heap;
  auto& used = *usage_of({.kind = kind});
  const auto limit = on_heap ? settings_.heap_bytes : settings_.memory_limit_bytes;
  auto* buffer = bytes > limit || used > limit - bytes ? nullptr : create(bytes, kind);
  if (buffer != nullptr) {
    used += bytes;
    buffer->number = on_heap ? 0 : ++numbers_;
    if (settings_.check_uninitialized && (on_heap || kind == MemoryKind::device)) {
      buffer->written.forget(bytes);
    }
  }
  return buffer;
}

Buffer& Memory::add_variable(std::string_view name, std::uint64_t bytes, MemoryKind kind) {
  auto* buffer = bytes > settings_.memory_limit_bytes ? nullptr : create(bytes, kind);
  if (buffer == nullptr) {
    throw Error("there is no room for the variable {} of {} bytes", name, bytes);
  }
  buffer->name = name;
  buffer->read_only = kind == MemoryKind::constant;
  return *buffer;
}

Buffer* Memory::register_host(void* pointer, std::uint64_t bytes) {
  const auto address = reinterpret_cast<Address>(pointer);
  const auto next = live_.lower_bound(address);
  if (find(address) != nullptr || (next != live_.end() && next->first - address <= bytes - 1)) {
    return nullptr;
  }
  auto& buffer = insert(address, bytes, MemoryKind::registered);
  buffer.data = static_cast<std::byte*>(pointer);
  buffer.number = ++numbers_;
  return &buffer;
}

void Memory::release(const Buffer& buffer) {
  if (auto* used = usage_of(buffer)) {
    *used -= buffer.bytes;
  }
  freed_.push_front(buffer);
  freed_.resize(std::min(freed_.size(), remembered_frees));
  recent_ = {};
  live_.erase(freed_.front().address);
}

Buffer* Memory::search(Address address) {
  const auto next = live_.upper_bound(address);
  auto* buffer = next == live_.begin() ? nullptr : &std::prev(next)->second.buffer;
  return buffer != nullptr && buffer->holds(address) ? buffer : nullptr;
}

Buffer* Memory::starting_at(Address address) {
  const auto entry = live_.find(address);
  return entry == live_.end() ? nullptr : &entry->second.buffer;
}

const Allocation* Memory::nearest(Address address) const {
  const auto next = live_.upper_bound(address);
  const Allocation* above = next == live_.end() ? nullptr : &next->second.buffer;
  const Allocation* below = next == live_.begin() ? nullptr : &std::prev(next)->second.buffer;
  if (below == nullptr || above == nullptr) {
    return below == nullptr ? above : below;
  }
  return address - below->address < below->bytes + (above->address - address) ? below : above;
}

const Allocation* Memory::find_freed(Address address) const {
  const auto found = std::ranges::find_if(
      freed_, [&](const Allocation& freed) { return address - freed.address < freed.bytes; });
  return found == freed_.end() ? nullptr : &*found;
}

std::vector<Buffer*> Memory::buffers() {
  std::map<std::uint64_t, Buffer*> by_age;
  for (auto& [address, entry] : live_) {
    by_age[entry.age] = &entry.buffer;
  }
  std::vector<Buffer*> buffers;
  buffers.reserve(by_age.size());
  for (const auto& [age, buffer] : by_age) {
    buffers.push_back(buffer);
  }
  return buffers;
}

}  // namespace twinptx::emulator
