#include "runtime/tracer/memory_watch.h"

#include <cassert>
#include <cstring>
#include <utility>

#include "runtime/common/address.h"
#include "runtime/common/host_stack.h"
#include "runtime/common/orders.h"
#include "runtime/tracer/gpu_access.h"
#include "runtime/tracer/next_runtime.h"
#include "runtime/tracer/thread_names.h"
#include "support/hash.h"

namespace twinptx::runtime::tracer {
namespace {

// How much is copied from a GPU at a time.
constexpr std::uint64_t chunk_bytes = 8 << 20;
static_assert(chunk_bytes % trace_page_bytes == 0);

// Of what the reader of the trace takes a new region to hold.
std::vector<std::uint64_t> initial_page_hashes(const TracedRegion& region) {
  const std::string page(trace_page_bytes, region.fill);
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

// Empty marks mean that each byte was written earlier.
void add_marked_page(TraceWriter& writer, std::string_view contents, std::string_view marks) {
  static const auto* const all_earlier =
      new std::string(trace_page_bytes, static_cast<char>(StoredAs::earlier));
  writer.add_page(contents);
  writer.add_page(marks.empty() ? *all_earlier : marks);
}

char fill_byte() { return orders().uses_other_fill ? other_fill : poison_byte; }

}  // namespace

bool MemoryWatch::Region::note_contents(std::uint64_t page, std::string_view contents) {
  const auto hash = hash64(contents);
  return std::exchange(page_hashes[page], hash) != hash;
}

void MemoryWatch::add_variable(const void* host, const char* symbol, std::size_t bytes,
                               void** managed_module) {
  variables_.push_back({host, symbol, bytes, managed_module});
}

MemoryWatch::Region& MemoryWatch::add_region(TracedRegion traced, bool on_device) {
  traced.id.number = ++counts_[traced.id.thread];
  traced.is_read_on_demand = emulator_ != nullptr && !on_device;
  auto& region = regions_[traced.address];
  region = {traced, ++region_count_, traced.id, on_device, initial_page_hashes(traced)};
  added_.push_back(std::move(traced));
  return region;
}

MemoryWatch::Region* MemoryWatch::region_at(std::uint64_t address) {
  const auto next = regions_.upper_bound(address);
  if (next == regions_.begin()) {
    return nullptr;
  }
  auto& region = std::prev(next)->second;
  return address - region.address < region.bytes ? &region : nullptr;
}

void MemoryWatch::fill(void* pointer, std::size_t bytes) {
  if (emulator_) {
    // Past the checks, so that the emulator still takes the bytes for uninitialised.
    std::memset(emulator_->contents(address_of(pointer)), fill_byte(), bytes);
    return;
  }
  // Stream-ordered memory may be in use until its stream gets there. An error stays for the program
  // to find.
  wait_for_gpu();
  fill_on_gpu(pointer, static_cast<std::uint8_t>(fill_byte()), bytes);
}

void MemoryWatch::add_allocation(void* pointer, std::size_t bytes, AllocationKind kind) {
  assert(bytes > 0);
  TracedRegion traced{{address_of(pointer), bytes}, {this_thread_name()}};
  traced.site = host_stack();
  const bool on_device = kind == AllocationKind::device;
  if (on_device) {
    traced.fill = fill_byte();
    fill(pointer, bytes);
  } else if (kind == AllocationKind::host_visible) {
    std::memset(pointer, 0, bytes);
  }
  add_region(std::move(traced), on_device);
}

void MemoryWatch::add_array(void* handle, bool is_mipmapped) {
  if (emulator_) {
    const auto [address, bytes] = emulator_->array_memory(handle);
    add_allocation(pointer_to(address), bytes, AllocationKind::device);
    array_addresses_[handle] = address;
    return;
  }
  GpuArray array(handle, is_mipmapped);
  if (array.bytes() == 0) {
    return;
  }
  // No pointer of a process has these upper bits.
  const auto address = (std::uint64_t{0x7e57} << 48) + (std::uint64_t{region_count_} << 36);
  wait_for_gpu();
  array.upload(std::string(array.bytes(), fill_byte()).data());
  wait_for_gpu();
  TracedRegion traced{{address, array.bytes()}, {this_thread_name()}};
  traced.site = host_stack();
  traced.fill = fill_byte();
  add_region(std::move(traced), true).array = std::move(array);
  array_addresses_[handle] = address;
}

void MemoryWatch::remove_array(const void* handle) {
  if (const auto entry = array_addresses_.extract(handle)) {
    remove_allocation(pointer_to(entry.mapped()));
  }
}

void MemoryWatch::add_filled(TracedRegion traced, bool on_device) {
  if (const auto start = traced.address; traced.bytes > 0 && !regions_.contains(start)) {
    add_region(std::move(traced), on_device);
    unread_.push_back(start);
  }
}

void MemoryWatch::remove_if(const std::function<bool(std::uint64_t start)>& is_gone) {
  std::erase_if(regions_, [&](const auto& entry) {
    const bool goes = is_gone(entry.first);
    if (goes) {
      freed_.push_back(entry.second.number);
    }
    return goes;
  });
  located_variables_ = 0;
}

void MemoryWatch::remove_allocation(const void* pointer) {
  if (const auto entry = regions_.extract(address_of(pointer))) {
    freed_.push_back(entry.mapped().number);
  }
}

void MemoryWatch::remove_all() {
  remove_if([](std::uint64_t /*start*/) { return true; });
  copied_meanwhile_.clear();
}

std::vector<MemoryWatch::Region*> MemoryWatch::locate_variables() {
  std::vector<Region*> located;
  for (const auto start : std::exchange(unread_, {})) {
    if (auto* const region = region_at(start)) {
      located.push_back(region);
    }
  }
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
    // Several units of a linked program may register one variable.
    if (pointer != nullptr && variable.bytes > 0 && !regions_.contains(address_of(pointer))) {
      const TracedRegion traced{{address_of(pointer), variable.bytes}, {}, variable.symbol};
      located.push_back(&add_region(traced, !is_managed));
    }
  }
  return located;
}

std::string_view MemoryWatch::read(const Region& region, std::uint64_t offset,
                                   std::uint64_t bytes) {
  assert(bytes <= chunk_bytes && offset + bytes <= region.bytes);
  const auto address = region.address + offset;
  // It is read whole, for its first chunk.
  if (region.array && offset == 0) {
    buffer_.resize(std::max<std::size_t>(buffer_.size(), region.bytes));
    region.array->download(buffer_.data());
  }
  if (region.array) {
    return std::string_view(buffer_).substr(offset, bytes);
  }
  // Always a copy, since another thread may write to the same page meanwhile.
  buffer_.resize(std::max<std::size_t>(buffer_.size(), bytes));
  if (!region.on_device) {
    std::memcpy(buffer_.data(), pointer_to(address), bytes);
  } else if (emulator_) {
    std::memcpy(buffer_.data(), emulator_->contents(address), bytes);
  } else {
    require_success(copy_from_gpu(buffer_.data(), pointer_to(address), bytes),
                    "copy device memory");
  }
  return {buffer_.data(), bytes};
}

void MemoryWatch::write_changed_pages(Region& region, TraceWriter& writer,
                                      std::vector<PageRun>& runs) {
  for (std::uint64_t offset = 0; offset < region.bytes; offset += chunk_bytes) {
    const auto chunk = read(region, offset, std::min(chunk_bytes, region.bytes - offset));
    for (std::uint64_t at = 0; at < chunk.size(); at += trace_page_bytes) {
      const auto page = chunk.substr(at, trace_page_bytes);
      const auto index = (offset + at) / trace_page_bytes;
      if (!region.note_contents(index, page)) {
        continue;
      }
      add_to_runs(runs, region.number, index);
      if (emulator_) {
        add_marked_page(writer, page, "");
      } else {
        writer.add_page(page);
      }
    }
  }
}

// Even if its bytes are the same, since its marks may not be.
void MemoryWatch::write_touched_page(const TouchedPage& page, TraceWriter& writer,
                                     std::vector<PageRun>& runs) {
  auto* const region = region_at(page.address);
  if (region == nullptr) {
    return;
  }
  const auto offset = page.address - region->address;
  const auto contents = read(*region, offset, std::min(trace_page_bytes, region->bytes - offset));
  region->note_contents(offset / trace_page_bytes, contents);
  add_to_runs(runs, region->number, offset / trace_page_bytes);
  add_marked_page(writer, contents, page.marks);
}

void MemoryWatch::write_page_as_found(const TouchedPage& page, TraceWriter& writer,
                                      std::vector<PageRun>& runs) {
  auto* const region = region_at(page.address);
  if (region == nullptr) {
    return;
  }
  const auto index = (page.address - region->address) / trace_page_bytes;
  if (region->note_contents(index, page.before)) {
    add_to_runs(runs, region->number, index);
    add_marked_page(writer, page.before, "");
  }
}

void MemoryWatch::record_host_changes(TraceWriter& writer, TracedLaunch& launch) {
  const auto new_variables = locate_variables();
  launch.has_marks = emulator_ != nullptr;
  if (!emulator_) {
    for (auto& [address, region] : regions_) {
      write_changed_pages(region, writer, launch.changed_by_host);
    }
    return;
  }
  for (auto* const variable : new_variables) {
    write_changed_pages(*variable, writer, launch.changed_by_host);
  }
  auto pages = std::exchange(copied_meanwhile_, {});
  append(pages, emulator_->take_touched_pages());
  for (const auto& page : pages) {
    write_touched_page(page, writer, launch.changed_by_host);
  }
}

void MemoryWatch::record_kernel_changes(TraceWriter& writer, TracedLaunch& launch) {
  if (!emulator_) {
    for (auto& [address, region] : regions_) {
      write_changed_pages(region, writer, launch.changed_by_kernel);
    }
    return;
  }
  auto pages = emulator_->take_touched_pages();
  for (const auto& page : pages) {
    if (!page.before.empty()) {
      write_page_as_found(page, writer, launch.changed_by_host);
    }
  }
  std::uint64_t end_of_strays = 0;
  for (auto& page : pages) {
    if (page.has_stores && region_at(page.address) == nullptr) {
      if (std::exchange(end_of_strays, page.address + trace_page_bytes) != page.address) {
        launch.stray_stores.push_back(page.address);
      }
    } else if (page.has_stores) {
      write_touched_page(page, writer, launch.changed_by_kernel);
    } else if (page.before.empty()) {
      copied_meanwhile_.push_back(std::move(page));
    }
  }
}

void MemoryWatch::take_region_changes(TracedLaunch& launch) {
  launch.added = std::exchange(added_, {});
  launch.freed = std::exchange(freed_, {});
  if (emulator_) {
    launch.handles = emulator_->take_new_handles();
  }
}

std::optional<std::uint64_t> MemoryWatch::region_address(const ThreadOrdinal& id) const {
  for (const auto& [address, region] : regions_) {
    if (region.id == id) {
      return address;
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::runtime::tracer
