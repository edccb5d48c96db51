#include "emulator/core/access.h"

#include "emulator/checks/races/race_check.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

// Only an access of which no byte was written counts: copies of structs read their padding.
void check_written(Warp& warp, const WarpAccess& access, const Site& site) {
  const auto& buffer = *access.buffer;
  // Libraries move whole tiles through shared memory, and ignore the part beyond the data.
  if ((buffer.is_shared && site.in_library) ||
      (access.shape == WarpAccess::Shape::contiguous &&
       buffer.written.all(access.offset(0), std::uint64_t{warp_size} * site.bytes))) {
    return;
  }
  for_each_lane(access.lanes, [&](unsigned lane) {
    if (!buffer.written.any(access.offset(lane), site.bytes)) {
      report_uninitialized(warp, site, lane, buffer, access.offset(lane));
    }
  });
}

template <class Visit>
void for_each_range(const WarpAccess& access, const Site& site, const Visit& visit) {
  if (access.shape == WarpAccess::Shape::scattered) {
    for_each_lane(access.lanes, [&](unsigned lane) { visit(access.offset(lane), site.bytes); });
  } else {
    visit(access.offset(0),
          site.bytes * (access.shape == WarpAccess::Shape::uniform ? 1 : warp_size));
  }
}

void note_write(Warp& warp, const WarpAccess& access, const Site& site) {
  auto& buffer = *access.buffer;
  if (!buffer.written.complete()) {
    for_each_range(access, site,
                   [&](auto offset, auto bytes) { buffer.written.set(offset, bytes); });
  }
  if (!buffer.is_shared && warp.grid->machine.settings.track_stores) {
    for_each_range(access, site,
                   [&](auto offset, auto bytes) { buffer.stores.set(offset, bytes, &site); });
  }
}

}  // namespace

void observe(Warp& warp, const WarpAccess& access, const Site& site, const StoredValues* values) {
  auto& grid = *warp.grid;
  if (access.buffer == nullptr || access.buffer == &grid.parameters) {
    return;
  }
  if (grid.machine.settings.check_races) {
    check_races(warp, access, site, values);
  }
  if (access.buffer->read_only) {
    return;
  }
  warp.bypassing |= warp.awaited & access.lanes;
  warp.block->branch_inputs += site.affects_control ? 1 : 0;
  if (site.reads && !access.buffer->written.complete()) {
    check_written(warp, access, site);
  }
  if (site.writes) {
    note_write(warp, access, site);
    grid.progress += site.reads ? 0 : 1;  // an atomic counts only if it changes the value
  }
  if (site.is_tested && site.scope != Scope::none) {
    note_poll(warp);
  }
  if (grid.random && warp.block->idle.samples <= 4 && (*grid.random)() % 4 == 0) {
    warp.interrupted = true;
  }
}

void LaneBytes::move(Warp& warp, Mask lanes, const LaneAddresses& addresses) const {
  addresses.for_each_access(warp, site_, lanes, [&](const WarpAccess& access) {
    observe(warp, access, site_, site_.writes ? this : nullptr);
    for_each_lane(access.lanes, [&](unsigned lane) {
      auto* mine = first_ + lane * stride_;
      std::memcpy(site_.writes ? access.at(lane) : mine, site_.writes ? mine : access.at(lane),
                  site_.bytes);
    });
  });
}

std::byte read_byte(Warp& warp, const Site& site, unsigned lane, Address address) {
  WarpAccess access;
  locate(access, warp, nullptr, {.offset = address}, site, lane_bit(lane));
  observe(warp, access, site);
  return *access.at(lane);
}

Site& access_site(Decoder& decoder, Direction direction, std::size_t bytes) {
  if (!std::has_single_bit(bytes) || bytes > 32) {
    throw unknown_form();
  }
  auto& site = decoder.new_site();
  site.bytes = static_cast<std::uint8_t>(bytes);
  site.reads = direction != Direction::write;
  site.writes = direction != Direction::read;
  site.acquires = decoder.has(".acquire") || decoder.has(".acq_rel");
  site.releases = decoder.has(".release") || decoder.has(".acq_rel");
  site.is_volatile = decoder.has(".volatile");
  const auto use = decoder.use_of_result();
  site.is_used = use.is_read;
  site.is_tested = use.is_tested;
  site.affects_control = use.affects_control;
  site.reach = decoder.has(".global") ? Reach::global : Reach::any;
  // The first guess of a compare-and-swap loop may be stale: the swap checks it.
  if (direction == Direction::update || use.is_compared || site.acquires || site.releases ||
      site.is_volatile || decoder.has(".relaxed")) {
    site.scope = decoder.has(".cta") || decoder.has(".cluster") ? Scope::block : Scope::device;
  }
  return site;
}

}  // namespace twinptx::emulator
