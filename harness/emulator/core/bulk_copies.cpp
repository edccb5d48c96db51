#include "emulator/core/bulk_copies.h"

#include <cassert>

#include "emulator/core/async_proxy.h"
#include "emulator/core/mbarriers.h"

namespace twinptx::emulator {
namespace {

AsyncTicket in_queue(AsyncTicket ticket, AsyncQueue queue) {
  if (ticket.barrier == 0) {
    ticket.queue = queue;
  }
  return ticket;
}

void begin_accesses(const BulkCopy& copy) {
  const auto reads = in_queue(copy.ticket, AsyncQueue::group_reads);
  const auto writes = in_queue(copy.ticket, AsyncQueue::group_writes);
  announce_async_start(writes, copy.lanes);
  if (reads.queue != writes.queue) {
    announce_async_start(reads, copy.lanes);
  }
  for (unsigned width = 0; width < piece_widths; ++width) {
    std::vector<Address> sources;
    std::vector<Address> targets;
    for (const auto& [to, from] : copy.pieces[width]) {
      targets.push_back(to);
      if (from != 0 && !copy.shares_source) {
        sources.push_back(from);
      }
    }
    if (!sources.empty()) {
      begin_async_accesses(reads, *copy.sites.reads[width], sources);
    }
    if (!targets.empty()) {
      begin_async_accesses(writes, *copy.sites.writes[width], targets);
    }
  }
}

// The address has been found to be in bounds. `side` is where the last one was.
void move_side(Transfer::Side& side, Warp& warp, const Site& site, Address address) {
  if (side.buffer == nullptr || !side.buffer->holds(address)) {
    WarpAccess access;
    locate(access, warp, nullptr, {.offset = address}, site, lane_bit(0));
    side.buffer = access.buffer;
  }
  side.offset = address - side.buffer->address;
}

void announce_stretches(const BulkCopy& copy) {
  auto& warp = *copy.ticket.warp;
  for (unsigned width = 0; width < piece_widths; ++width) {
    Transfer transfer{.bytes = std::uint64_t{1} << width};
    for (const auto& [to, from] : copy.pieces[width]) {
      move_side(transfer.to, warp, *copy.sites.writes[width], to);
      if (from == 0) {
        transfer.from = {};
      } else {
        move_side(transfer.from, warp, *copy.sites.reads[width], from);
      }
      for (auto* listener : warp.worker->listeners.all()) {
        listener->on_bulk_copy(transfer);
      }
    }
  }
}

void land_pieces(const BulkCopy& copy, unsigned width) {
  auto& warp = *copy.ticket.warp;
  const auto& pieces = copy.pieces[width];
  const unsigned bytes = 1U << width;
  std::vector<const std::byte*> values(pieces.size());
  std::vector<std::size_t> sourced;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    values[at] = copy.fill.data();
    if (pieces[at].from != 0) {
      sourced.push_back(at);
    }
  }
  for_each_chunk(
      warp, *copy.sites.reads[width], sourced.size(),
      [&](std::size_t at) { return pieces[sourced[at]].from; },
      [&](const WarpAccess& access, std::size_t first) {
        observe_async(warp, access, *copy.sites.reads[width]);
        for_each_lane(access.lanes,
                      [&](unsigned lane) { values[sourced[first + lane]] = access.at(lane); });
      });
  for_each_chunk(
      warp, *copy.sites.writes[width], pieces.size(), [&](std::size_t at) { return pieces[at].to; },
      [&](const WarpAccess& access, std::size_t first) {
        observe_async(warp, access, *copy.sites.writes[width]);
        for_each_lane(access.lanes, [&](unsigned lane) {
          const bool is_filled = copy.has_source && pieces[first + lane].from == 0;
          if (copy.store && !is_filled) {
            copy.store(access.at(lane), values[first + lane], bytes);
          } else {
            std::memmove(access.at(lane), values[first + lane], bytes);
          }
        });
      });
}

// Memory may have been freed since the start, and that fault belongs to the copy's instruction.
void land(const BulkCopy& copy) {
  auto& warp = *copy.ticket.warp;
  const auto* const pc = std::exchange(warp.pc, copy.op);
  auto* const activation = std::exchange(warp.activation, warp.activations.front().get());
  warp.async_lane = copy.ticket.lane;
  for (unsigned width = 0; width < piece_widths; ++width) {
    if (!copy.pieces[width].empty()) {
      land_pieces(copy, width);
    }
  }
  warp.pc = pc;
  warp.activation = activation;
}

// Visits those that it lands, in their order.
template <class IsDue, class Visit>
void land_if(Cluster& cluster, const IsDue& is_due, const Visit& visit) {
  for (const auto& copy : cluster.copies) {
    if (is_due(copy)) {
      land(copy);
      visit(copy);
    }
  }
  std::erase_if(cluster.copies, is_due);
}

// And for those before it.
void wait_for_group(AsyncTicket last, Mask lanes, bool only_reads) {
  const auto is_due = [&](const BulkCopy& copy) {
    const auto& ticket = copy.ticket;
    return ticket.barrier == 0 && ticket.warp == last.warp && ticket.lane == last.lane &&
           ticket.sequence <= last.sequence;
  };
  land_if(*last.warp->block->cluster, is_due, [](const BulkCopy&) {});
  announce_async_wait(last, lanes);
  if (!only_reads) {
    last.queue = AsyncQueue::group_writes;
    announce_async_wait(last, lanes);
  }
}

}  // namespace

void add_pieces(BulkCopy& copy, Address to, Address from, std::uint64_t bytes) {
  assert(from == 0 || (to ^ from) % widest_piece_bytes == 0);
  while (bytes > 0) {
    const auto most_aligned = std::countr_zero(to | widest_piece_bytes);
    const auto width = std::min<unsigned>(most_aligned, std::bit_width(bytes) - 1);
    copy.pieces[width].push_back({to, from});
    const auto step = std::uint64_t{1} << width;
    to += step;
    from += from != 0 ? step : 0;
    bytes -= step;
  }
}

void start_bulk_copy(BulkCopy copy) {
  auto& ticket = copy.ticket;
  auto& warp = *ticket.warp;
  auto& cluster = *warp.block->cluster;
  copy.op = warp.pc;
  if (ticket.barrier != 0) {
    ticket.sequence = ++cluster.started_copies;
    note_copy_for_mbarrier(copy);
  } else {
    ticket.sequence = warp.bulk_groups[ticket.lane] + 1;
    for_each_lane(copy.lanes,
                  [&](unsigned lane) { warp.bulk_leaders[lane] |= lane_bit(ticket.lane); });
  }
  begin_accesses(copy);
  announce_stretches(copy);
  cluster.copies.push_back(std::move(copy));
  ++warp.worker->progress;
}

void commit_bulk_copies(Warp& warp, Mask lanes) {
  for_each_lane(lanes, [&](unsigned lane) { ++warp.bulk_groups[lane]; });
}

// As a rule the lanes have committed equally many groups, and share their leader or have none.
void wait_for_bulk_copies(Warp& warp, Mask lanes, std::uint32_t pending, bool only_reads) {
  while (lanes != 0) {
    const auto committed = warp.bulk_groups[first_lane(lanes)];
    const auto leaders = warp.bulk_leaders[first_lane(lanes)];
    Mask alike = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      alike |= warp.bulk_groups[lane] == committed && warp.bulk_leaders[lane] == leaders
                   ? lane_bit(lane)
                   : 0;
    });
    lanes &= ~alike;
    for_each_lane(committed > pending ? leaders : 0, [&](unsigned leader) {
      wait_for_group({AsyncQueue::group_reads, &warp, leader, 0, committed - pending}, alike,
                     only_reads);
    });
  }
}

std::uint32_t land_copies_for(Cluster& cluster, Address barrier) {
  std::uint32_t bytes = 0;
  land_if(
      cluster, [&](const BulkCopy& copy) { return copy.ticket.barrier == barrier; },
      [&](const BulkCopy& copy) {
        bytes += copy.bytes;
        for (auto* listener : copy.ticket.warp->worker->listeners.of_synchronization()) {
          listener->on_async_arrival(copy.ticket);
        }
      });
  return bytes;
}

void land_remaining_copies(Cluster& cluster) {
  land_if(cluster, [](const BulkCopy&) { return true; }, [](const BulkCopy&) {});
}

}  // namespace twinptx::emulator
