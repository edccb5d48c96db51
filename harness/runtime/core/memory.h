// A device's allocations, of every kind, and what an address belongs to.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "emulator/device.h"
#include "runtime/core/graph_memory.h"
#include "runtime/core/handles.h"
#include "runtime/core/pools.h"
#include "runtime/core/shared_pages.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

using emulator::Address;
using emulator::Allocation;
using emulator::MemoryKind;

// The distinctions that decide who can reach memory, and whether a copy makes the host wait.
enum class MemoryType : std::uint8_t {
  pageable,     // the host's own, which CUDA knows nothing of
  page_locked,  // allocated as pinned, or registered
  managed,
  device,  // variables and the kernels' heap too
};

class Memory {
 public:
  Memory(emulator::Device& gpu, Pools& pools, const GraphMemory& of_graphs)
      : gpu_(gpu), pools_(pools), of_graphs_(of_graphs) {}

  // No bytes give the address 0, which is no failure. `flags` are kept for host_flags.
  Result<Address> allocate_device(std::uint64_t bytes);
  Result<Address> allocate_managed(std::uint64_t bytes);
  Result<Address> allocate_pinned(std::uint64_t bytes, unsigned flags);
  Result<Address> allocate_from(PoolId pool, std::uint64_t bytes);
  Status register_host(void* pointer, std::uint64_t bytes, unsigned flags);

  // Moves the device memory that starts there to where another process can open it.
  const SharedPages& share(Address start);
  // An allocation of device memory that another process has shared.
  Address adopt(const std::shared_ptr<SharedPages>& pages);

  // The live allocation or variable that holds the address, or null.
  [[nodiscard]] const Allocation* find(Address address) const;
  // The live ones, oldest first.
  [[nodiscard]] std::vector<const Allocation*> allocations() const { return gpu_.allocations(); }
  // Whether the program was given this very address for memory of that kind, and so may free it.
  [[nodiscard]] bool was_allocated(Address address, MemoryKind kind) const;
  [[nodiscard]] bool is_from_pool(Address start) const { return pool_of_.contains(start); }
  [[nodiscard]] std::optional<PoolId> pool_of(Address start) const;
  [[nodiscard]] MemoryType type_of(Address address) const;
  // Whether the range is not empty, and lies within one managed allocation.
  [[nodiscard]] bool is_managed_range(Address start, std::uint64_t bytes) const;
  // None unless the address is in page-locked memory.
  [[nodiscard]] std::optional<unsigned> host_flags(Address address) const;

  // These are the emulator's own.
  std::vector<bool> written(Address start, std::uint64_t bytes) {
    return gpu_.written(start, bytes);
  }
  void forget_writes(Address start) { gpu_.forget_writes(start); }
  std::vector<TouchedPage> take_touched_pages() { return gpu_.take_touched_pages(); }
  std::uint64_t heap_extent() { return gpu_.heap_extent(); }
  std::vector<emulator::FunctionSymbol> function_symbols() { return gpu_.function_symbols(); }

  // The variables of all loaded modules, oldest first.
  [[nodiscard]] std::vector<const Allocation*> variables() const;
  [[nodiscard]] std::uint64_t total_bytes() const;
  [[nodiscard]] std::uint64_t free_bytes() const;

 private:
  // A free has its place in the order of work, which is the Device's business.
  friend class Device;
  void release(Address start);
  void release_in_stream(Address start, StreamId stream);

  Result<Address> allocate(std::uint64_t bytes, MemoryKind kind);

  emulator::Device& gpu_;
  Pools& pools_;
  const GraphMemory& of_graphs_;
  std::map<Address, PoolId> pool_of_;
  std::map<Address, unsigned> host_flags_;
  std::map<Address, std::shared_ptr<SharedPages>> shared_;
};

}  // namespace twinptx::runtime
