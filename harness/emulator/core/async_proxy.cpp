#include "emulator/core/async_proxy.h"

#include <cassert>

namespace twinptx::emulator {

void announce_async_start(const AsyncTicket& ticket, Mask lanes) {
  for (auto* listener : ticket.warp->worker->listeners.of_synchronization()) {
    listener->on_async_start(ticket, lanes);
  }
}

void begin_async_accesses(const AsyncTicket& ticket, const Site& site,
                          std::span<const Address> addresses) {
  assert(site.is_async);
  auto& warp = *ticket.warp;
  warp.async_lane = ticket.lane;
  for_each_chunk(
      warp, site, addresses.size(), [&](std::size_t at) { return addresses[at]; },
      [&](const WarpAccess& access, std::size_t first) {
        if (access.buffer == nullptr) {
          stop_at_bad_access(warp, site, ticket.lane, addresses[first + first_lane(access.lanes)]);
        }
        if (access.buffer->read_only) {
          return;
        }
        for (auto* listener : warp.worker->listeners.of_accesses()) {
          listener->on_async_access(ticket, access, site);
        }
      });
}

void announce_async_wait(const AsyncTicket& ticket, Mask lanes) {
  for (auto* listener : ticket.warp->worker->listeners.of_synchronization()) {
    listener->on_async_wait(ticket, lanes);
  }
}

void observe_async(Warp& warp, const WarpAccess& access, const Site& site) {
  if (in_window(access.buffer->address, parameter_window)) {
    return;
  }
  warp.worker->progress += site.writes ? 1 : 0;
  for (auto* listener : warp.worker->listeners.of_accesses()) {
    listener->on_access(warp, access, site, nullptr);
  }
}

}  // namespace twinptx::emulator
