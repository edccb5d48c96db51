// Shared memory lasts only as long as its block. So whatever else uses it, be that another block of
// the cluster or an asynchronous operation, must happen before the exit of one of the block's
// threads.
#pragma once

#include <map>

#include "emulator/checks/races/async_agents.h"

namespace twinptx::emulator {

class BlockLifetimes {
 public:
  // By threads of another block than the owner of the buffer.
  void note_use(Warp& warp, const WarpAccess& access, const Site& site);
  void note_use(const Agent& agent, const AsyncTicket& ticket, const WarpAccess& access,
                const Site& site);
  // Once the whole cluster has ended.
  void check_exit(const ThreadBlock& block, AsyncAgents& agents);

 private:
  // The latest of one warp or agent at one instruction.
  struct Use {
    Warp* warp = nullptr;
    const Buffer* buffer = nullptr;
    std::uint64_t offset = 0;
    LaneTimes times{};        // 0 for a lane that has made none
    std::uint32_t phase = 0;  // of the cluster's barrier, in which the warp arrives next
    std::optional<AsyncTicket> ticket;
  };
  using User = std::tuple<std::uint64_t, unsigned, std::uint32_t>;  // block, warp and site

  std::map<std::uint64_t, std::map<User, Use>> uses_;  // by the owner's number
};

}  // namespace twinptx::emulator
