// Keeps track of the memory that a program's kernels can reach, and writes the pages of it that
// have changed to the trace. It keeps a hash of each page, and no copy.
//
// The emulator lists the pages that were touched. On a GPU all memory is read to find them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/emulator_hooks.h"
#include "results/trace.h"
#include "runtime/tracer/gpu_array.h"

namespace twinptx::runtime::tracer {

enum class AllocationKind : std::uint8_t {
  device,        // it is filled, so that a value that nothing wrote stands out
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
  // Memory that has contents already, such as a variable of a module that the program has loaded.
  void add_filled(TracedRegion traced, bool on_device);
  void add_array(void* handle, bool is_mipmapped);
  void remove_array(const void* handle);
  void remove_allocation(const void* pointer);
  void remove_if(const std::function<bool(std::uint64_t start)>& is_gone);
  // The device is being reset.
  void remove_all();

  // These two write pages, and list them in `launch`. The first also asks the runtime for the
  // addresses of the variables that are new, which loads their modules.
  void record_host_changes(TraceWriter& writer, TracedLaunch& launch);
  void record_kernel_changes(TraceWriter& writer, TracedLaunch& launch);
  // Lists in `launch` the regions that were added and freed since the last such call.
  void take_region_changes(TracedLaunch& launch);
  // Of a live region.
  [[nodiscard]] std::optional<std::uint64_t> region_address(const ThreadOrdinal& id) const;

 private:
  struct Variable {
    const void* host;
    std::string symbol;
    std::size_t bytes;
    void** managed_module;
  };
  struct Region : AddressRange {
    std::size_t number = 0;
    ThreadOrdinal id;
    bool on_device = false;  // so the host cannot read it directly
    std::vector<std::uint64_t> page_hashes;
    std::optional<GpuArray> array;  // then its address is made up

    // Returns whether these are other bytes than the page had.
    bool note_contents(std::uint64_t page, std::string_view contents);
  };

  Region& add_region(TracedRegion traced, bool on_device);
  // Null if the address is in none.
  Region* region_at(std::uint64_t address);
  void fill(void* pointer, std::size_t bytes);
  // Returns the new ones, and those of add_filled.
  std::vector<Region*> locate_variables();
  // Valid until the next call.
  std::string_view read(const Region& region, std::uint64_t offset, std::uint64_t bytes);
  void write_changed_pages(Region& region, TraceWriter& writer, std::vector<PageRun>& runs);
  void write_touched_page(const TouchedPage& page, TraceWriter& writer, std::vector<PageRun>& runs);
  void write_page_as_found(const TouchedPage& page, TraceWriter& writer,
                           std::vector<PageRun>& runs);

  const EmulatorHooks* emulator_;
  std::vector<Variable> variables_;
  std::size_t located_variables_ = 0;
  std::map<std::uint64_t, Region> regions_;  // the live ones, by address
  std::size_t region_count_ = 0;
  std::map<std::string, std::int64_t> counts_;  // of the regions that each thread has made
  std::vector<std::uint64_t> unread_;           // the starts of regions from add_filled
  std::vector<TracedRegion> added_;
  std::vector<std::size_t> freed_;
  std::vector<TouchedPage> copied_meanwhile_;  // by other threads, during the latest launch
  std::map<const void*, std::uint64_t> array_addresses_;  // by handle
  std::string buffer_;
};

}  // namespace twinptx::runtime::tracer
