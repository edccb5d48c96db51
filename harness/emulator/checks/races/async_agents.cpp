#include "emulator/checks/races/async_agents.h"

#include <limits>

#include "support/error.h"

namespace twinptx::emulator {
namespace {

constexpr std::size_t most_fences_of_block = 128;
constexpr std::size_t shared_fence = 0;
constexpr std::size_t global_fence = 1;
constexpr std::size_t tensor_map_fence = 2;

}  // namespace

AsyncAgents::Key AsyncAgents::key_of(const AsyncTicket& ticket) {
  const auto& warp = *ticket.warp;
  if (ticket.queue == AsyncQueue::warpgroup) {
    return {warp.block->number, warp.index - warp.index % warpgroup_warps, 0, ticket.queue, 0};
  }
  return {warp.block->number, warp.index, ticket.lane, ticket.queue, ticket.barrier};
}

Agent& AsyncAgents::of(const AsyncTicket& ticket) {
  const auto key = key_of(ticket);
  const auto [entry, is_new] = agents_.try_emplace(key, Agent{.number = next_number()});
  if (is_new && next_number() == std::numeric_limits<std::uint32_t>::max()) {
    throw Error("the race check cannot follow so many blocks and asynchronous copies")
        .hint("use a smaller input, or run with --no-races");
  }
  if (is_new) {
    origins_->push_back({ticket.queue, {std::get<0>(key), std::get<1>(key), std::get<2>(key)}});
  }
  return entry->second;
}

Agent* AsyncAgents::find(const AsyncTicket& ticket) {
  const auto found = agents_.find(key_of(ticket));
  return found == agents_.end() ? nullptr : &found->second;
}

Agent* AsyncAgents::find(std::uint64_t number) {
  const auto block = origins_->at(number - first_).thread.block;
  for (auto at = agents_.lower_bound({block, 0, 0, {}, 0});
       at != agents_.end() && std::get<0>(at->first) == block; ++at) {
    if (at->second.number == number) {
      return &at->second;
    }
  }
  return nullptr;
}

void AsyncAgents::end_block(std::uint64_t number) {
  agents_.erase(agents_.lower_bound({number, 0, 0, {}, 0}),
                agents_.lower_bound({number + 1, 0, 0, {}, 0}));
}

VectorClock clock_through(const Agent& agent, Time sequence) {
  LaneTimes times;
  times.fill(sequence + 1);
  return {agent.number, 0, times};
}

void ProxyFences::add(WarpOrder& warp, Mask lanes, const Site& site) {
  const ThreadTime place{warp.block->number, warp.index, 0, warp.block->now};
  const Fence fence{place, lanes, past_until_now(warp, lanes)};
  const auto add_as = [&](std::size_t kind) {
    auto& block = blocks_[kind][place.block];
    block.latest.push_back(fence);
    if (block.latest.size() > most_fences_of_block) {
      block.older.join(block.latest.front().past);
      block.latest.pop_front();
    }
  };
  if (site.proxy == Proxy::tensor_map) {
    add_as(tensor_map_fence);
    return;
  }
  if (site.reach != Reach::global) {
    add_as(shared_fence);
  }
  if (site.reach != Reach::shared) {
    add_as(global_fence);
  }
}

// Only the blocks of the two ends, and of the operation's cluster, are searched for the fence.
bool ProxyFences::lies_between(const ThreadTime& store, const ClusterOrder& cluster,
                               const VectorClock& past, const Site& operation,
                               bool is_shared) const {
  auto kind = is_shared ? shared_fence : global_fence;
  if (operation.proxy == Proxy::tensor_map) {
    kind = tensor_map_fence;
  }
  const auto is_between = [&](const Fence& fence) {
    bool is_known = false;
    if (covers(fence.past, store)) {
      for_each_lane(fence.lanes, [&](unsigned lane) {
        is_known =
            is_known || covers(past, {fence.place.block, fence.place.warp, lane, fence.place.time});
      });
    }
    return is_known;
  };
  const auto has_one = [&](std::uint64_t number) {
    const auto block = blocks_[kind].find(number);
    return block != blocks_[kind].end() &&
           (covers(block->second.older, store) ||
            std::any_of(block->second.latest.rbegin(), block->second.latest.rend(), is_between));
  };
  return has_one(store.block) || covers(ended_[kind], store) ||
         std::ranges::any_of(cluster.blocks, has_one, &BlockOrder::number);
}

// Its stores to global memory can reach other blocks only if something has been released.
void ProxyFences::end_block(const BlockOrder& block) {
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    const auto ended = blocks_[kind].extract(block.number);
    if (ended.empty() || kind == shared_fence || !block.launch->any_release) {
      continue;
    }
    ended_[kind].join(ended.mapped().older);
    for (const auto& fence : ended.mapped().latest) {
      ended_[kind].join(fence.past);
    }
  }
}

}  // namespace twinptx::emulator
