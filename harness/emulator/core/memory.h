// The buffers in global and constant memory, which all workers share.
//
// Buffers lie far apart, so that an access which leaves one hits no other.
#pragma once

#include <deque>
#include <map>

#include "emulator/core/buffer.h"

namespace twinptx::emulator {

// How far the kernels' heap has been used.
struct HeapState {
  std::uint64_t used_addresses = 0;
  std::uint64_t bytes = 0;
};

// Several threads may find buffers at once, as long as none adds or releases one. Only a kernel
// that calls malloc or free does that during a launch.
class Memory {
 public:
  explicit Memory(const Settings& settings)
      : settings_(settings),
        used_addresses_{{MemoryKind::device, settings.used_device_addresses}} {}

  // A view of other memory, for one worker. `import` gives the buffer at an address when that is
  // first asked for.
  using Import = std::function<std::optional<Allocation>(Address address)>;
  Memory(const Settings& settings, const HeapState& heap, Import import)
      : settings_(settings),
        used_addresses_{{MemoryKind::heap, heap.used_addresses}},
        heap_bytes_(heap.bytes),
        import_(std::move(import)) {}

  // Null past the limit of that kind of memory. An `address` other than 0 is from `reserve`.
  Buffer* allocate(std::uint64_t bytes, MemoryKind kind, Address address = 0);
  Buffer& add_variable(std::string_view name, std::uint64_t bytes, MemoryKind kind);
  // Null if the range overlaps a buffer.
  Buffer* register_host(void* pointer, std::uint64_t bytes);
  void map_region(const Allocation& region);
  Address reserve(std::uint64_t bytes, MemoryKind kind);
  // Device memory at reserved addresses. It has no storage yet.
  Buffer& map(Address address, std::uint64_t bytes);
  void release(const Buffer& buffer);
  // As if they had never been.
  void drop_regions_and_heap();

  // The one that holds `address`, or null.
  [[gnu::noinline]] Buffer* find(Address address);
  // The one that starts there, even if it is empty.
  Buffer* starting_at(Address address);
  [[nodiscard]] const Allocation* nearest(Address address) const;
  [[nodiscard]] const Allocation* find_freed(Address address) const;
  // Oldest first.
  [[nodiscard]] std::vector<const Allocation*> allocations() const;
  [[nodiscard]] std::uint64_t allocated_bytes() const { return allocated_bytes_; }
  HeapState heap_state() { return {used_addresses(MemoryKind::heap), heap_bytes_}; }
  // How many have been handed out, gaps included.
  std::uint64_t used_addresses(MemoryKind kind) { return used_addresses_[kind]; }

 private:
  struct Entry {
    Buffer buffer;
    std::uint64_t age = 0;
  };

  Buffer* imported(Address address);
  Buffer* create(std::uint64_t bytes, MemoryKind kind, Address address = 0);
  Buffer& insert(Address address, std::uint64_t bytes, MemoryKind kind);
  std::uint64_t& usage_of(MemoryKind kind);

  const Settings& settings_;
  std::map<Address, Entry> live_;
  std::deque<Allocation> freed_;  // the latest ones
  std::map<MemoryKind, Address> used_addresses_;
  std::uint64_t ages_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint64_t allocated_bytes_ = 0;
  std::uint64_t heap_bytes_ = 0;
  Import import_;
};

// One worker's translation lookaside buffer: a direct-mapped cache in front of Memory::find. It
// must be cleared when a buffer is released.
class BufferCache {
 public:
  Buffer* find(Memory& memory, Address address) {
    auto*& entry = entries_[(address >> 20) * 0x9e37'79b9'7f4a'7c15 >> 58];  // Fibonacci hashing
    if (entry == nullptr || !entry->holds(address)) {
      entry = memory.find(address);
    }
    return entry;
  }
  void clear() { entries_ = {}; }

 private:
  std::array<Buffer*, 64> entries_{};
};

}  // namespace twinptx::emulator
