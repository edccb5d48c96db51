// The generic address space, and the buffers in its global and constant parts.
//
// Buffers lie far apart, so that an access which leaves one hits no other.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "emulator/checks/races/shadow.h"
#include "emulator/checks/written_bytes.h"
#include "emulator/core/site.h"
#include "emulator/device.h"

namespace twinptx::emulator {

// For the four windows that 32-bit addresses reach.
inline bool in_window(Address address, Address window) { return (address - window) >> 32 == 0; }

inline std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

// The latest store by a kernel to each byte, in pages that appear when they are first written.
class StoreSites {
 public:
  void set(std::uint64_t offset, std::uint64_t bytes, const Site* site);
  [[nodiscard]] std::optional<std::uint32_t> site_number(std::uint64_t offset) const;

 private:
  static constexpr std::uint64_t page_bytes = 1024;
  std::unordered_map<std::uint64_t, std::array<std::uint32_t, page_bytes>> pages_;
};

// An allocation, a variable, one block's copy of a shared variable, or a launch's parameters.
struct Buffer : Allocation {
  std::shared_ptr<void> storage;
  bool is_shared = false;
  bool read_only = false;
  WrittenBytes written;
  StoreSites stores;
  std::unique_ptr<Shadow> shadow;

  [[nodiscard]] bool holds(Address at) const { return at - address < bytes; }
  void own_zeros();
};

// As the source spells it, without its scope.
std::string variable_name(const Allocation& allocation);
// "allocation 2 (4096 bytes)", "shared variable tile (1024 bytes)".
std::string describe(const Allocation& allocation);

class Memory {
 public:
  explicit Memory(const Settings& settings) : settings_(settings) {}

  // Null past the limit of that kind of memory.
  Buffer* allocate(std::uint64_t bytes, MemoryKind kind);
  Buffer& add_variable(std::string_view name, std::uint64_t bytes, MemoryKind kind);
  Buffer* register_host(void* pointer, std::uint64_t bytes);
  void release(const Buffer& buffer);

  Buffer* find(Address address) {
    auto*& recent = recent_[(address >> 20) * 0x9e37'79b9'7f4a'7c15 >> 58];
    if (recent == nullptr || !recent->holds(address)) {
      recent = search(address);
    }
    return recent;
  }
  // The one that starts there, even if it is empty.
  Buffer* starting_at(Address address);
  [[nodiscard]] const Allocation* nearest(Address address) const;
  [[nodiscard]] const Allocation* find_freed(Address address) const;
  // Oldest first.
  [[nodiscard]] std::vector<Buffer*> buffers();
  [[nodiscard]] std::uint64_t allocated_bytes() const { return allocated_bytes_; }

 private:
  struct Entry {
    Buffer buffer;
    std::uint64_t age = 0;
  };

  [[gnu::noinline]] Buffer* search(Address address);
  Buffer* create(std::uint64_t bytes, MemoryKind kind);
  Buffer& insert(Address address, std::uint64_t bytes, MemoryKind kind);
  Address reserve(std::uint64_t bytes, MemoryKind kind);
  std::uint64_t* usage_of(const Allocation& allocation);

  const Settings& settings_;
  std::map<Address, Entry> live_;
  std::deque<Allocation> freed_;  // the latest ones
  std::array<Buffer*, 64> recent_{};
  std::map<MemoryKind, Address> used_addresses_;
  std::uint64_t ages_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint64_t allocated_bytes_ = 0;
  std::uint64_t heap_bytes_ = 0;
};

}  // namespace twinptx::emulator
