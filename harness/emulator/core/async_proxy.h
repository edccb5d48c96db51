// Operations that go on apart from the thread that starts them: bulk copies and wgmma.
//
// Each touches memory as late as it may, so that a missing wait gives wrong results. But it might
// do so at any time from its start, so listeners hear of each access twice: on_async_access at the
// start, where bounds and races are checked, and on_access when the bytes move.
#pragma once

#include <span>

#include "emulator/core/access.h"

namespace twinptx::emulator {

// Visits `count` accesses of `site.bytes`, up to 32 at a time, as if they were those of lanes.
// `visit` also gets the index of the one that lane 0 stands for.
template <class AddressOf, class Visit>
void for_each_chunk(Warp& warp, const Site& site, std::size_t count, const AddressOf& address_of,
                    const Visit& visit) {
  for (std::size_t first = 0; first < count; first += warp_size) {
    const Mask lanes = all_lanes >> (warp_size - std::min<std::size_t>(count - first, warp_size));
    const LaneAddresses addresses(
        lanes, [&](unsigned lane) { return address_of(std::min(first + lane, count - 1)); });
    addresses.for_each_access(warp, site, lanes,
                              [&](const WarpAccess& access) { visit(access, first); });
  }
}

// The operation follows what these lanes have done so far.
void announce_async_start(const AsyncTicket& ticket, Mask lanes);
// Stops the launch if one is out of bounds.
void begin_async_accesses(const AsyncTicket& ticket, const Site& site,
                          std::span<const Address> addresses);
// The lanes have waited for this operation, and those before it in its queue.
void announce_async_wait(const AsyncTicket& ticket, Mask lanes);

// Like `observe`, for when the bytes move. The warp need not be the one that is running.
void observe_async(Warp& warp, const WarpAccess& access, const Site& site);

}  // namespace twinptx::emulator
