// Virtual memory management: a program reserves addresses, creates physical memory, maps the one to
// the other and grants access. Only then is a mapping an allocation of the emulator's.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "emulator/device.h"
#include "runtime/core/handles.h"
#include "runtime/core/shared_pages.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

enum class PhysicalId : std::uint64_t {};
enum class Access : std::uint8_t { none, read, read_write };

struct PhysicalMemory {
  std::shared_ptr<SharedPages> pages;
  bool is_compressible = false;  // kept for the program to read back
  bool is_unwritten = true;      // no mapping has had access to it, and no other process can
  int references = 1;            // the program's handles and the mappings
};

struct Mapping {
  std::uint64_t bytes = 0;
  PhysicalId memory{};
  Access access = Access::none;
};

// What takes access away needs an idle device.
class Mappings {
 public:
  using Address = emulator::Address;

  static constexpr std::uint64_t granularity_bytes = 2 << 20;

  Mappings(emulator::Device& gpu, Handles& handles) : gpu_(gpu), handles_(handles) {}

  Result<Address> reserve(std::uint64_t bytes, std::uint64_t alignment);
  Status free_addresses(Address start, std::uint64_t bytes);

  PhysicalId add(PhysicalMemory memory);
  // Null unless it is live.
  PhysicalMemory* find(PhysicalId id);
  Status release(PhysicalId id);

  Status map(Address start, std::uint64_t bytes, PhysicalId id);
  // The ranges of these two must consist of whole mappings.
  Status unmap(Address start, std::uint64_t bytes);
  Status set_access(Address start, std::uint64_t bytes, Access access);

  // The one that holds the address, or null.
  [[nodiscard]] const Mapping* find(Address address) const;
  // From there on, across mappings that lie side by side.
  [[nodiscard]] std::uint64_t accessible_bytes(Address start) const;
  [[nodiscard]] bool empty() const { return reserved_.empty() && physical_.empty(); }

 private:
  [[nodiscard]] bool is_reserved(Address start, std::uint64_t bytes) const;
  [[nodiscard]] bool has_mapping_in(Address start, std::uint64_t bytes) const;
  // Their starts. Empty unless they make up the range.
  [[nodiscard]] std::vector<Address> whole_mappings(Address start, std::uint64_t bytes) const;
  void change_access(Address start, Access access);

  emulator::Device& gpu_;
  Handles& handles_;
  std::map<Address, std::uint64_t> reserved_;
  std::map<PhysicalId, PhysicalMemory> physical_;
  std::map<Address, Mapping> mappings_;
};

}  // namespace twinptx::runtime
