#include "emulator/core/product_queue.h"

#include <cassert>

#include "emulator/core/async_proxy.h"
#include "emulator/core/faults.h"
#include "emulator/core/suspension.h"
#include "model/findings/warpgroups.h"

namespace twinptx::emulator {
namespace {

// Fewer than four where the block ends.
std::span<Warp> warpgroup_of(const Warp& warp) {
  const auto rest = std::span(warp.block->warps).subspan(warp.index - warp.index % warpgroup_warps);
  return rest.first(std::min<std::size_t>(rest.size(), warpgroup_warps));
}

std::uint64_t next_to_complete(const ProductQueue& queue) {
  return queue.issued - queue.pending.size() + 1;
}

AsyncTicket ticket_of(Warp& warp, std::uint64_t number) {
  return {.queue = AsyncQueue::warpgroup,
          .warp = &warp,
          .sequence = static_cast<std::uint32_t>(number)};
}

bool has_whole_warpgroup_issued(const Warp& warp) {
  return std::ranges::all_of(warpgroup_of(warp), [&](const Warp& other) {
    return other.products.issued >= warp.products.issued;
  });
}

// Each warp has just issued its part.
void start_product(std::span<Warp> warps) {
  const auto& first = warps.front().products.pending;
  for (auto& warp : warps) {
    const auto& queue = warp.products;
    if (!queue.pending.empty() && !first.empty()) {
      queue.pending.back()->follow(*first.back());
      begin_async_accesses(ticket_of(warp, queue.issued), *queue.latest,
                           queue.pending.back()->chunks(warp));
    }
    wake(warp, Suspension::warpgroup);
  }
}

// On an H200 the kernel then never ends.
[[noreturn]] void stop_at_partial_warpgroup(Warp& present, unsigned absent) {
  const auto& site = *present.products.latest;
  report(present, Rule::collective_mask, Severity::error, site, [&] {
    const findings::PartialWarpgroup partial{thread_of(present, 0), absent,
                                             absent < present.block->warps.size()};
    return Finding{.cause = Cause::absent_lane, .values = partial};
  });
  throw LaunchStopped(Fault::deadlock);
}

}  // namespace

void issue_product(Warp& warp, const Site& site, std::unique_ptr<AsyncProduct> product) {
  auto& queue = warp.products;
  queue.pending.push_back(std::move(product));
  queue.latest = &site;
  ++queue.issued;
  const auto warps = warpgroup_of(warp);
  if (warps.size() < warpgroup_warps) {
    stop_at_partial_warpgroup(warp, warps.back().index + 1);
  }
  for (const auto& other : warps) {
    if (other.live == 0 && other.products.issued < queue.issued) {
      stop_at_partial_warpgroup(warp, other.index);
    }
  }
  announce_async_start(ticket_of(warp, queue.issued), warp.live);
  if (has_whole_warpgroup_issued(warp)) {
    start_product(warps);
  }
}

void meet_warpgroup(Warp& warp) {
  if (!has_whole_warpgroup_issued(warp)) {
    suspend(warp, Suspension::warpgroup);
  }
}

void commit_products(Warp& warp) {
  auto& queue = warp.products;
  queue.committed = queue.issued;
  queue.groups.push_back(queue.issued);
}

void wait_for_product_groups(Warp& warp, std::size_t pending_groups) {
  auto& groups = warp.products.groups;
  if (groups.size() > pending_groups) {
    const auto end = groups.end() - static_cast<std::ptrdiff_t>(pending_groups);
    wait_for_products(warp, *std::prev(end));
    groups.erase(groups.begin(), end);
  }
}

void wait_for_products(Warp& warp, std::uint64_t last) {
  complete_products(warp, last);
  if (last > warp.products.awaited) {
    warp.products.awaited = last;
    announce_async_wait(ticket_of(warp, last), warp.live);
  }
}

void complete_products(Warp& warp, std::uint64_t last) {
  assert(last <= warp.products.issued);
  for (auto number = next_to_complete(warp.products); number <= last; ++number) {
    std::vector<std::unique_ptr<AsyncProduct>> parts;
    for (auto& owner : warpgroup_of(warp)) {
      auto& pending = owner.products.pending;
      if (!pending.empty() && next_to_complete(owner.products) == number) {
        parts.push_back(std::move(pending.front()));
        pending.erase(pending.begin());
        parts.back()->complete(warp, *parts.front());
      }
    }
  }
}

void leave_warpgroup(Warp& warp) {
  for (auto& other : warpgroup_of(warp)) {
    if (other.products.issued > warp.products.issued) {
      stop_at_partial_warpgroup(other, warp.index);
    }
  }
  complete_products(warp, warp.products.issued);
}

}  // namespace twinptx::emulator
