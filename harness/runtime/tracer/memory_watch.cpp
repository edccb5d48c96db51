#include "runtime/tracer/memory_watch.h"

#include <cassert>
#include <cstring>
#include <utility>

#include "results/scalars.h"
#include "runtime/common/address.h"
#include "runtime/common/host_stack.h"
#include "runtime/tracer/next_runtime.h"
#include "support/hash.h"

namespace twinptx::runtime::tracer {
namespace {

// How much is copied from a GPU at a time.
constexpr std::uint64_t chunk_bytes = 8 << 20;
static_assert(chunk_bytes % trace_page_bytes == 0);

// Of what the reader of the trace takes a new region to hold.
std::vector<std::uint64_t> initial_page_hashes(const TracedRegion& region) {
  const std::string page(trace_page_bytes, region.poisoned ? poison_byte : '\0');
  std::vector hashes(region.bytes / trace_page_bytes, hash64(page));
  if (const auto rest = region.bytes % trace_page_bytes; rest != 0) {
    hashes.push_back(hash64(std::string_view(page).substr(0, rest)));
  }
  return hashes;
}

void add_to_runs(std::vector<PageRun>& runs, std::size_t region, std::uint64_t page) {
  const bool extends_last = !runs.empty() && runs.back().region == region &&
                            runs.back().first + runs.back().count == page;
  if (!extends_last) {
    runs.push_back({region, page, 0});
  }
  ++runs.back().count;
}

}  // namespace

void MemoryWatch::add_variable(const void* host, const char* symbol, std::size_t bytes,
                               void** managed_module) {
  variables_.push_back({host, symbol, bytes, managed_module});
}

std::size_t MemoryWatch::add_region(TracedRegion region, bool on_device) {
  const auto number = ++region_count_;
  regions_[number] = {region, on_device, initial_page_hashes(region)};
  added_.push_back(std::move(region));
  return number;
}

void MemoryWatch::poison(void* pointer, std::size_t bytes) {
  if (emulator_) {
    // Past the checks, so that the emulator still takes the bytes for uninitialised.
    std::memset(emulator_->contents(address_of(pointer)), poison_byte, bytes);
    return;
  }
  // Stream-ordered memory may be in use until its stream gets there. An error stays for the program
  // to find.
  call_runtime("cudaDeviceSynchronize");
  call_runtime("cudaMemset", pointer, int{static_cast<std::uint8_t>(poison_byte)}, bytes);
  call_runtime("cudaDeviceSynchronize");
}

void MemoryWatch::add_allocation(void* pointer, std::size_t bytes, AllocationKind kind) {
  assert(bytes > 0);
  const bool on_device = kind == AllocationKind::device;
  if (on_device) {
    poison(pointer, bytes);
  } else if (kind == AllocationKind::host_visible) {
    std::memset(pointer, 0, bytes);
  }
  const auto address = address_of(pointer);
  allocations_[address] = add_region({{address, bytes}, "", on_device, host_stack()}, on_device);
}

void MemoryWatch::remove_allocation(const void* pointer) {
  if (const auto entry = allocations_.extract(address_of(pointer))) {
    regions_.erase(entry.mapped());
    freed_.push_back(entry.mapped());
  }
}

void MemoryWatch::remove_all() {
  for (const auto& [number, region] : regions_) {
    freed_.push_back(number);
  }
  regions_.clear();
  allocations_.clear();
  located_variables_ = 0;
}

void MemoryWatch::locate_variables() {
  for (; located_variables_ < variables_.size(); ++located_variables_) {
    const auto& variable = variables_[located_variables_];
    const bool is_managed = variable.managed_module != nullptr;
    void* pointer = nullptr;
    if (is_managed) {
      call_runtime<char>("__cudaInitModule", variable.managed_module);
      pointer = *static_cast<void* const*>(variable.host);
    } else {
      call_runtime("cudaGetSymbolAddress", &pointer, variable.host);
    }
    if (pointer != nullptr && variable.bytes > 0) {
      add_region({{address_of(pointer), variable.bytes}, variable.symbol}, !is_managed);
    }
  }
}

std::string_view MemoryWatch::read(const Region& region, std::uint64_t offset,
                                   std::uint64_t bytes) {
  assert(bytes <= chunk_bytes && offset + bytes <= region.bytes);
  const auto address = region.address + offset;
  if (!region.on_device) {
    return {static_cast<const char*>(pointer_to(address)), bytes};
  }
  if (emulator_) {
    return {emulator_->contents(address), bytes};
  }
  buffer_.resize(chunk_bytes);
  require_success(call_runtime("cudaMemcpy", buffer_.data(), pointer_to(address), bytes,
                               cudaMemcpyDeviceToHost),
                  "copy device memory");
  return {buffer_.data(), bytes};
}

std::vector<PageRun> MemoryWatch::write_changed_pages(TraceWriter& writer) {
  std::vector<PageRun> runs;
  for (auto& [number, region] : regions_) {
    for (std::uint64_t offset = 0; offset < region.bytes; offset += chunk_bytes) {
      const auto chunk = read(region, offset, std::min(chunk_bytes, region.bytes - offset));
      for (std::uint64_t at = 0; at < chunk.size(); at += trace_page_bytes) {
        const auto page = chunk.substr(at, trace_page_bytes);
        const auto index = (offset + at) / trace_page_bytes;
        if (const auto hash = hash64(page); hash != region.page_hashes[index]) {
          region.page_hashes[index] = hash;
          writer.add_page(page);
          add_to_runs(runs, number, index);
        }
      }
    }
  }
  return runs;
}

void MemoryWatch::take_region_changes(TracedLaunch& launch) {
  launch.added = std::exchange(added_, {});
  launch.freed = std::exchange(freed_, {});
}

std::optional<std::uint64_t> MemoryWatch::region_address(std::size_t number) const {
  const auto entry = regions_.find(number);
  if (entry == regions_.end()) {
    return std::nullopt;
  }
  return entry->second.address;
}

}  // namespace twinptx::runtime::tracer
