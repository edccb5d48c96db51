#include "launches/run/region_memory.h"

#include <sys/mman.h>

#include <cassert>
#include <limits>

#include "launches/region_textures.h"
#include "model/symbol_name.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

constexpr unsigned region_address_bits = 36;
constexpr std::int64_t region_span = region_bytes_before + region_bytes_after;
constexpr std::int64_t mapping_bytes = region_span + region_span / granule_bytes;

constexpr std::int64_t granules_of_page = 4096 / granule_bytes;

std::uint64_t region_address(std::size_t region) {
  return emulator::device_window + (std::uint64_t{region + 1} << region_address_bits);
}

// Rounds down, also before the region's pointer.
std::int64_t granule_of(std::int64_t offset) {
  return offset >> std::countr_zero(std::uint64_t{granule_bytes});
}

}  // namespace

std::size_t region_near(std::uint64_t address) {
  return ((address + region_bytes_before - emulator::device_window) >> region_address_bits) - 1;
}

std::vector<std::uint64_t> region_addresses(const KernelLaunch& launch) {
  std::vector<std::uint64_t> addresses(launch.regions.size());
  for (std::size_t region = 0; region < addresses.size(); ++region) {
    addresses[region] = region_address(region);
  }
  assert(addresses.empty() || addresses.back() < emulator::windows_end);
  return addresses;
}

RegionPool::Mapping RegionPool::mapping(std::size_t region) {
  while (mappings_.size() <= region) {
    void* const memory = mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
      throw Error("each of its pointers needs 1 GiB of address space, and there is no more");
    }
    // One touched byte would take 2 MiB.
    madvise(memory, mapping_bytes, MADV_NOHUGEPAGE);
    mappings_.push_back(static_cast<std::byte*>(memory));
  }
  auto* const states = reinterpret_cast<std::uint8_t*>(mappings_[region] + region_span);
  return {mappings_[region] + region_bytes_before, states + region_bytes_before / granule_bytes};
}

void RegionPool::count_pages(std::uint64_t pages) {
  constexpr std::uint64_t most_pages = 1 << 16;
  pages_ += pages;
  if (pages_ > most_pages) {
    release();
  }
}

void RegionPool::release() {
  for (auto* const memory : std::exchange(mappings_, {})) {
    munmap(memory, mapping_bytes);
  }
  pages_ = 0;
}

std::span<std::byte> RegionMemory::Tracked::granule(std::int64_t number) const {
  const auto offset = number * granule_bytes;
  return {origin + offset, static_cast<std::size_t>(std::min(granule_bytes, bytes - offset))};
}

RegionMemory::RegionMemory(const KernelLaunch& launch, RegionPool& pool, bool keeps_writes)
    : launch_(launch),
      pool_(pool),
      keeps_writes_(keeps_writes),
      addresses_(region_addresses(launch)),
      pointer_values_(pointer_values(launch, addresses_)) {
  for (const auto& region : launch.regions) {
    auto& tracked = tracked_.emplace_back(Tracked{region.name, &region});
    if (!region.is_variable) {
      const auto [origin, states] = pool.mapping(tracked_.size() - 1);
      tracked.origin = origin;
      tracked.states = states;
      tracked.bytes = static_cast<std::int64_t>(region.bytes.value_or(region_bytes_after));
    }
  }
}

RegionMemory::~RegionMemory() {
  for (auto& tracked : tracked_) {
    for (std::size_t at = 0; at < tracked.touched.size(); ++at) {
      const auto number = tracked.touched[at];
      tracked.states[number] = 0;
      if (!tracked.originals.empty()) {
        const auto memory = tracked.granule(number);
        std::copy_n(tracked.originals[at].begin(), memory.size(), memory.begin());
      }
    }
  }
  pool_.count_pages(pages_);
}

void RegionMemory::map_regions(emulator::Device& device) const {
  using emulator::MemoryKind;
  for (std::size_t at = 0; at < launch_.regions.size(); ++at) {
    const auto& region = launch_.regions[at];
    const auto& tracked = tracked_[at];
    if (region.is_variable) {
      continue;
    }
    device.map_region({.address = addresses_[at],
                       .bytes = static_cast<std::uint64_t>(tracked.bytes),
                       .kind = region.bytes ? MemoryKind::region : MemoryKind::open_region,
                       .data = tracked.origin,
                       .name = region.name});
    if (!region.bytes) {
      device.map_region({.address = addresses_[at] - region_bytes_before,
                         .bytes = region_bytes_before,
                         .kind = MemoryKind::open_region,
                         .data = tracked.origin - region_bytes_before,
                         .name = fmt::format("the 64 MiB before {}", region.name)});
    }
  }
}

void RegionMemory::fill_constants(emulator::Device& device) {
  for (const auto* const variable : device.allocations()) {
    const auto is_its_region = [&](const Region& region) {
      return region.is_variable && region.name == canonical_name(variable->name).name;
    };
    if (variable->kind == emulator::MemoryKind::constant && variable->bytes > 0 &&
        std::ranges::any_of(launch_.regions, is_its_region)) {
      touch(tracked_variable(*variable), 0, static_cast<std::int64_t>(variable->bytes));
    }
  }
}

RegionMemory::Tracked& RegionMemory::tracked_variable(const emulator::Allocation& buffer) {
  auto*& tracked = variables_[&buffer];
  if (tracked != nullptr) {
    return *tracked;
  }
  const auto name = canonical_name(buffer.name).name;
  const auto listed = std::ranges::find_if(
      tracked_, [&](const Tracked& each) { return each.origin == nullptr && each.name == name; });
  tracked = listed != tracked_.end() ? &*listed : &tracked_.emplace_back(Tracked{name});
  tracked->origin = buffer.data;
  tracked->bytes = static_cast<std::int64_t>(buffer.bytes);
  tracked->own_states.resize(buffer.bytes / granule_bytes + granules_of_page);
  tracked->states = tracked->own_states.data();
  return *tracked;
}

void RegionMemory::fill(Tracked& tracked, std::int64_t granule) {
  const auto memory = tracked.granule(granule);
  const std::span page(tracked.states + (granule & -granules_of_page), granules_of_page);
  pages_ += std::ranges::count(page, 1) == 0 ? 1 : 0;
  tracked.states[granule] = 1;
  ++granules_;
  tracked.touched.push_back(granule);
  if (!tracked.own_states.empty()) {
    std::ranges::copy(memory, tracked.originals.emplace_back().begin());
  }
  if (tracked.region != nullptr) {
    fill_region(*tracked.region, granule * granule_bytes, memory, pointer_values_);
  }
}

void RegionMemory::touch(Tracked& tracked, std::int64_t first, std::int64_t end) {
  auto& use = tracked.use;
  use.first = std::min(use.first, first);
  use.end = std::max(use.end, end);
  for (auto granule = granule_of(first); granule <= granule_of(end - 1); ++granule) {
    if (tracked.states[granule] == 0) {
      fill(tracked, granule);
    }
  }
}

// Past 65,535 stores in one kernel, the last stands for the rest.
std::uint16_t RegionMemory::store_number(const emulator::Site& site) {
  auto& sites = record_.written.sites;
  auto& number = store_numbers_[&site];
  if (number == 0 && sites.size() < std::numeric_limits<std::uint16_t>::max()) {
    sites.push_back(
        {*site.location, site.stored, site.bytes, std::max<unsigned>(site.element_bytes, 1)});
  }
  if (number == 0) {
    number = static_cast<std::uint16_t>(sites.size());
  }
  return number;
}

void RegionMemory::mark_stores(Tracked& tracked, std::int64_t first, std::int64_t end,
                               std::uint16_t store) {
  while (first < end) {
    const auto number = granule_of(first);
    auto& [last_number, last] = tracked.last_written;
    if (last == nullptr || last_number != number) {
      const auto [entry, is_new] = tracked.written.try_emplace(number);
      tracked.last_written = {number, &entry->second};
      if (is_new) {
        std::ranges::copy(tracked.granule(number), last->before.begin());
      }
    }
    const auto inside = first - number * granule_bytes;
    const auto count = std::min(end - first, granule_bytes - inside);
    std::fill_n(last->stores.begin() + inside, count, store);
    first += count;
  }
}

void RegionMemory::add_samples(const Tracked& tracked, std::int64_t offset,
                               const emulator::Site& site) {
  const auto region = static_cast<std::size_t>(tracked.region - launch_.regions.data());
  const auto element_bytes = std::clamp<unsigned>(site.element_bytes, 1, 8);
  for (unsigned at = 0; at < site.bytes; at += element_bytes) {
    const auto low = site.loaded[at];
    const auto high = site.loaded[at + element_bytes - 1];
    if (element_bytes == 8 && low != high && (is_float(low) || is_float(high))) {
      record_.samples.push_back({region, offset + at, 4, low});
      record_.samples.push_back({region, offset + at + 4, 4, high});
    } else {
      record_.samples.push_back({region, offset + at, element_bytes, std::max(low, high)});
    }
  }
}

void RegionMemory::on_access(const emulator::WarpAccess& access, const emulator::Site& site,
                             bool samples) {
  using emulator::MemoryKind;
  const auto& buffer = *access.buffer;
  const bool is_region =
      buffer.kind == MemoryKind::region || buffer.kind == MemoryKind::open_region;
  if (!is_region && buffer.name.empty()) {
    return;
  }
  auto& tracked = is_region ? tracked_[region_near(buffer.address)] : tracked_variable(buffer);
  const std::int64_t start = buffer.data - tracked.origin;
  const std::uint16_t store = site.writes && keeps_writes_ ? store_number(site) : 0;
  // Lanes that follow each other make one range.
  std::int64_t first = 0;
  std::int64_t end = 0;
  const auto finish_range = [&] {
    if (first < end) {
      touch(tracked, first, end);
      mark_stores(tracked, first, store != 0 ? end : first, store);
    }
  };
  access.for_each_range(site.bytes, [&](std::uint64_t offset, unsigned bytes) {
    const auto next = start + static_cast<std::int64_t>(offset);
    if (next < first || next > end || first == end) {
      finish_range();
      first = next;
      end = next;
    }
    end = std::max<std::int64_t>(end, next + bytes);
  });
  finish_range();
  tracked.use.is_read |= site.reads;
  tracked.use.is_written |= site.writes;
  tracked.use.is_counter |= site.reads && site.writes && site.is_used && !is_float(site.loaded[0]);
  auto lanes = access.lanes;
  constexpr int sampled_lanes = 3;
  for (int count = 0;
       samples && site.reads && tracked.region != nullptr && lanes != 0 && count < sampled_lanes;
       ++count) {
    add_samples(tracked,
                start + static_cast<std::int64_t>(access.offset(emulator::first_lane(lanes))),
                site);
    lanes &= lanes - 1;
  }
}

MemoryRecord RegionMemory::take_record() {
  for (std::size_t at = 0; at < tracked_.size(); ++at) {
    auto& tracked = tracked_[at];
    if (at < launch_.regions.size()) {
      record_.uses.push_back(tracked.use);
      record_.uses.back().granules = tracked.touched;
    }
    for (auto& [number, granule] : tracked.written) {
      std::ranges::copy(tracked.granule(number), granule.after.begin());
    }
    // The barrier of a cooperative launch is the driver's.
    if (!tracked.written.empty() && tracked.name != emulator::grid_workspace_name) {
      record_.written.regions.push_back({tracked.name, std::move(tracked.written)});
    }
  }
  return std::move(record_);
}

}  // namespace twinptx::launches
