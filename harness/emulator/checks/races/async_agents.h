// Bulk copies and wgmma, for the race detector.
//
// Each AsyncQueue counts as a block of its own, an *agent*, whose number lies above those of the
// grid and whose time is the sequence of its operations. Take:
//
//   thread 0:   copy into tile, signalling bar    the agent follows thread 0, and writes at time 1
//   thread 32:  wait at bar                       it acquires the agent's clock, up to time 1
//               x = tile[0]                       so this write happened before
//
// The same cells and clocks then serve as between threads. Only the proxy fence is new.
#pragma once

#include <deque>
#include <map>

#include "emulator/checks/races/happens_before.h"

namespace twinptx::emulator {

// What a finding says of an agent.
struct AgentOrigin {
  AsyncQueue queue = AsyncQueue::mbarrier;
  ThreadTime thread;  // that starts its operations; of a warpgroup, the first
};

struct Agent {
  std::uint64_t number = 0;
  VectorClock past;  // of its latest operation
  bool has_raced = false;
};

class AsyncAgents {
 public:
  AsyncAgents() = default;
  explicit AsyncAgents(std::uint64_t blocks) : first_(blocks) {}

  [[nodiscard]] bool is_agent(std::uint64_t block) const { return block >= first_; }
  [[nodiscard]] std::uint64_t next_number() const { return first_ + origins_->size(); }
  // By number, from the first. They outlast the launch.
  [[nodiscard]] std::shared_ptr<const std::vector<AgentOrigin>> origins() const { return origins_; }

  Agent& of(const AsyncTicket& ticket);
  // Null if that queue has had no operation.
  Agent* find(const AsyncTicket& ticket);
  // Null if its block has ended.
  Agent* find(std::uint64_t number);
  void end_block(std::uint64_t number);

 private:
  using Key = std::tuple<std::uint64_t, unsigned, unsigned, AsyncQueue, Address>;
  static Key key_of(const AsyncTicket& ticket);

  std::uint64_t first_ = 0;
  std::map<Key, Agent> agents_;  // of the resident blocks
  std::shared_ptr<std::vector<AgentOrigin>> origins_ = std::make_shared<std::vector<AgentOrigin>>();
};

// Covers the agent's operations up to that one.
VectorClock clock_through(const Agent& agent, Time sequence);

// An operation on another proxy sees a plain store only if a proxy fence lies between them: the
// store happens before the fence, and that before the operation.
class ProxyFences {
 public:
  void add(WarpOrder& warp, Mask lanes, const Site& site);
  // `operation` is an access with that site, whose past is `past`.
  [[nodiscard]] bool lies_between(const ThreadTime& store, const ClusterOrder& cluster,
                                  const VectorClock& past, const Site& operation,
                                  bool is_shared) const;
  void end_block(const BlockOrder& block);

 private:
  // Shared memory or global memory for the async proxy, or tensor maps.
  static constexpr std::size_t kinds = 3;
  struct Fence {
    ThreadTime place;
    Mask lanes = 0;
    VectorClock past;
  };
  struct OfBlock {
    std::deque<Fence> latest;
    VectorClock older;  // which count as known to all
  };

  std::array<std::map<std::uint64_t, OfBlock>, kinds> blocks_;
  std::array<VectorClock, kinds> ended_;
};

}  // namespace twinptx::emulator
