#include "emulator/core/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cassert>
#include <mutex>

#include "support/error.h"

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

// Twice the size, so that an index which is off by a whole array still hits nothing.
std::uint64_t room_for(std::uint64_t bytes, const AddressRange& range) {
  return round_up(2 * bytes, range.gap) + range.gap;
}

// Keeps the addresses of freed host memory out of use for a while, so that a stale pointer leads to
// no new buffer.
void quarantine(void* start, std::uint64_t size) {
  constexpr std::uint64_t most_bytes = std::uint64_t{64} << 30;
  static std::mutex mutex;
  static auto* const ranges = new std::deque<std::pair<void*, std::uint64_t>>;
  static std::uint64_t bytes = 0;
  madvise(start, size, MADV_DONTNEED);
  mprotect(start, size, PROT_NONE);
  const std::scoped_lock lock(mutex);
  ranges->emplace_back(start, size);
  for (bytes += size; bytes > most_bytes; ranges->pop_front()) {
    munmap(ranges->front().first, ranges->front().second);
    bytes -= ranges->front().second;
  }
}

// With as large a gap behind it as device memory has.
std::shared_ptr<void> map_host_memory(std::uint64_t bytes) {
  const auto size = room_for(bytes, addresses_for(MemoryKind::device));
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    return nullptr;
  }
  return {memory, [size](void* pointer) { quarantine(pointer, size); }};
}

}  // namespace

void* allocate_zeros(std::uint64_t bytes) {
  void* memory = std::calloc(std::max<std::uint64_t>(bytes, 1), 1);
  if (memory == nullptr) {
    throw Error("this machine has no room for {} more bytes of the emulator's memory", bytes);
  }
  return memory;
}

void Buffer::own_zeros() { use_storage({allocate_zeros(bytes), FreeMemory()}); }

void Buffer::use_storage(std::shared_ptr<void> given) {
  storage = std::move(given);
  data = static_cast<std::byte*>(storage.get());
}

Address Memory::reserve(std::uint64_t bytes, MemoryKind kind) {
  const auto range = addresses_for(kind);
  auto& used = used_addresses_[kind];
  const auto room = room_for(bytes, range);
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

Buffer* Memory::create(std::uint64_t bytes, MemoryKind kind, Address address) {
  const bool on_host = kind == MemoryKind::managed || kind == MemoryKind::pinned;
  std::shared_ptr<void> storage;
  if (on_host) {
    storage = map_host_memory(bytes);
  } else {
    storage = {std::calloc(bytes + 1, 1), FreeMemory()};
  }
  if (!storage) {
    return nullptr;
  }
  if (address == 0) {
    address = on_host ? reinterpret_cast<Address>(storage.get()) : reserve(bytes, kind);
  }
  auto& buffer = insert(address, bytes, kind);
  buffer.use_storage(std::move(storage));
  return &buffer;
}

std::uint64_t& Memory::usage_of(MemoryKind kind) {
  return kind == MemoryKind::heap ? heap_bytes_ : allocated_bytes_;
}

Buffer* Memory::allocate(std::uint64_t bytes, MemoryKind kind, Address address) {
  assert(kind != MemoryKind::registered);
  const bool on_heap = kind == MemoryKind::heap;
  const auto limit = on_heap ? settings_.heap_bytes : settings_.memory_limit_bytes;
  auto& used = usage_of(kind);
  if (bytes > limit || used > limit - bytes) {
    return nullptr;
  }
  auto* buffer = create(bytes, kind, address);
  if (buffer == nullptr) {
    return nullptr;
  }
  used += bytes;
  if (!on_heap) {
    buffer->number = ++numbers_;
  }
  return buffer;
}

Buffer& Memory::add_variable(std::string_view name, std::uint64_t bytes, MemoryKind kind) {
  Buffer* buffer = nullptr;
  if (bytes <= settings_.memory_limit_bytes) {
    buffer = create(bytes, kind);
  }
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

void Memory::map_region(const Allocation& region) {
  assert(region.kind == MemoryKind::region || region.kind == MemoryKind::open_region);
  assert(find(region.address) == nullptr);
  static_cast<Allocation&>(insert(region.address, region.bytes, region.kind)) = region;
}

Buffer& Memory::map(Address address, std::uint64_t bytes) {
  assert(find(address) == nullptr);
  auto& buffer = insert(address, bytes, MemoryKind::device);
  buffer.number = ++numbers_;
  allocated_bytes_ += bytes;
  return buffer;
}

void Memory::drop_regions_and_heap() {
  std::erase_if(live_, [](const auto& entry) {
    const auto kind = entry.second.buffer.kind;
    return kind == MemoryKind::heap || kind == MemoryKind::region ||
           kind == MemoryKind::open_region;
  });
  freed_.clear();
  used_addresses_[MemoryKind::heap] = 0;
  heap_bytes_ = 0;
}

void Memory::release(const Buffer& buffer) {
  assert(starting_at(buffer.address) == &buffer && buffer.name.empty());
  if (buffer.kind != MemoryKind::registered) {
    usage_of(buffer.kind) -= buffer.bytes;
  }
  freed_.push_front(buffer);
  freed_.resize(std::min(freed_.size(), remembered_frees));
  live_.erase(freed_.front().address);
}

Buffer* Memory::imported(Address address) {
  const auto original = import_ && find_freed(address) == nullptr ? import_(address) : std::nullopt;
  if (!original) {
    return nullptr;
  }
  auto& buffer = insert(original->address, original->bytes, original->kind);
  static_cast<Allocation&>(buffer) = *original;
  buffer.read_only = original->kind == MemoryKind::constant;
  return &buffer;
}

Buffer* Memory::find(Address address) {
  const auto next = live_.upper_bound(address);
  if (next != live_.begin() && std::prev(next)->second.buffer.holds(address)) {
    return &std::prev(next)->second.buffer;
  }
  auto* const buffer = imported(address);
  return buffer != nullptr && buffer->holds(address) ? buffer : nullptr;
}

Buffer* Memory::starting_at(Address address) {
  const auto entry = live_.find(address);
  auto* const buffer = entry == live_.end() ? imported(address) : &entry->second.buffer;
  return buffer != nullptr && buffer->address == address ? buffer : nullptr;
}

const Allocation* Memory::nearest(Address address) const {
  if (live_.empty()) {
    return nullptr;
  }
  const auto next = live_.upper_bound(address);
  if (next == live_.begin()) {
    return &next->second.buffer;
  }
  const auto& below = std::prev(next)->second.buffer;
  if (next == live_.end()) {
    return &below;
  }
  const auto& above = next->second.buffer;
  if (address - below.address < below.bytes + (above.address - address)) {
    return &below;
  }
  return &above;
}

const Allocation* Memory::find_freed(Address address) const {
  const auto found = std::ranges::find_if(
      freed_, [&](const Allocation& freed) { return address - freed.address < freed.bytes; });
  return found == freed_.end() ? nullptr : &*found;
}

std::vector<const Allocation*> Memory::allocations() const {
  std::map<std::uint64_t, const Allocation*> by_age;
  for (const auto& [address, entry] : live_) {
    by_age[entry.age] = &entry.buffer;
  }
  std::vector<const Allocation*> oldest_first;
  oldest_first.reserve(by_age.size());
  for (const auto& [age, allocation] : by_age) {
    oldest_first.push_back(allocation);
  }
  return oldest_first;
}

}  // namespace twinptx::emulator
