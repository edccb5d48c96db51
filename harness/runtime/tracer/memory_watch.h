// Keeps track of the memory that a program's kernels can reach, and finds the pages of it that have
// changed. It keeps a hash of each page, and no copy.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/emulator_hooks.h"
#include "results/trace.h"

namespace twinptx::runtime::tracer {

enum class AllocationKind : std::uint8_t {
  device,        // it is poisoned, so that bytes that nothing wrote can be told
  host_visible,  // managed or pinned; it is cleared, as programs are used to that
  registered,    // the program's own memory, which is left as it is
};

class MemoryWatch {
 public:
  // `emulator` is null on a GPU.
  explicit MemoryWatch(const EmulatorHooks* emulator) : emulator_(emulator) {}

  // `host` stands for the variable, or is the host's pointer to a __managed__ one, whose module is
  // then given too.
  void add_variable(const void* host, const char* symbol, std::size_t bytes, void** managed_module);
  void add_allocation(void* pointer, std::size_t bytes, AllocationKind kind);
  void remove_allocation(const void* pointer);
  // The device is being reset.
  void remove_all();

  // Asks the runtime for the addresses of the variables that are new, which loads their modules.
  void locate_variables();
  // Writes the pages that differ from the last time to the trace, and says which they are.
  std::vector<PageRun> write_changed_pages(TraceWriter& writer);
  // Lists in `launch` the regions that were added and freed since the last such call.
  void take_region_changes(TracedLaunch& launch);
  // Of a live region.
  [[nodiscard]] std::optional<std::uint64_t> region_address(std::size_t number) const;

 private:
  struct Variable {
    const void* host;
    std::string symbol;
    std::size_t bytes;
    void** managed_module;
  };
  struct Region : AddressRange {
    bool on_device = false;  // so the host cannot read it directly
    std::vector<std::uint64_t> page_hashes;
  };

  // Returns its number.
  std::size_t add_region(TracedRegion region, bool on_device);
  void poison(void* pointer, std::size_t bytes);
  // Valid until the next call.
  std::string_view read(const Region& region, std::uint64_t offset, std::uint64_t bytes);

  const EmulatorHooks* emulator_;
  std::vector<Variable> variables_;
  std::size_t located_variables_ = 0;
  std::map<std::size_t, Region> regions_;             // the live ones, by number
  std::map<std::uint64_t, std::size_t> allocations_;  // from address to number
  std::size_t region_count_ = 0;
  std::vector<TracedRegion> added_;
  std::vector<std::size_t> freed_;
  std::string buffer_;
};

}  // namespace twinptx::runtime::tracer
