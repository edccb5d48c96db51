// Holds the accesses of one launch, or of a transfer, to the launches that may still be running.
//
// A thread is behind the wait once it has run griddepcontrol.wait, or has heard from one that is:
// through a barrier, an mbarrier or a flag. That takes no fence, since the wait makes the other
// kernel's writes visible to the whole grid. So it needs no vector clocks, and works on SASS too.
#pragma once

#include "emulator/checks/overlaps/launch_accesses.h"
#include "emulator/core/findings.h"

namespace twinptx::emulator {

struct RunningLaunch {
  std::shared_ptr<LaunchAccesses> accesses;
  bool has_triggered = false;  // or else it has only begun
  bool is_awaited = false;     // by griddepcontrol.wait
};

// Oldest first.
struct RunningLaunches : std::vector<RunningLaunch> {};

void check_early_transfer(const Transfer& transfer, const RunningLaunches& running,
                          Findings& findings);

// It may hear several runs of its launch.
class EarlyAccessCheck final : public Listener {
 public:
  // `follows_ptx` says that it hears the SASS of a launch whose PTX had no such race.
  EarlyAccessCheck(RunningLaunches running, Findings& findings, bool follows_ptx);

  [[nodiscard]] bool has_found_race() const { return has_found_race_; }
  // Whether the launch lets its own dependents start only once its wait is over.
  [[nodiscard]] bool waits_before_trigger() const { return waits_before_trigger_; }

  [[nodiscard]] Topics topics() const override {
    return {.accesses = true, .synchronization = true};
  }
  void on_launch_begin(const Grid& grid) override;
  void on_cluster_begin(Cluster& cluster) override { clusters_behind_.erase(&cluster); }
  void on_block_end(ThreadBlock& block) override;
  void on_allocate(Buffer& buffer) override;
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
  void on_async_access(const AsyncTicket& ticket, const WarpAccess& access,
                       const Site& site) override;
  void on_async_start(const AsyncTicket& ticket, Mask lanes) override;
  void on_exchange(Warp& warp, Mask lanes, const Site& site) override;
  void on_warp_barrier(Warp& warp, Mask lanes) override;
  void on_barrier_arrive(Warp& warp, unsigned number) override;
  void on_barrier_complete(ThreadBlock& block, unsigned number) override;
  void on_cluster_arrive(Warp& warp, Mask lanes, const Site& site) override;
  void on_cluster_wait(Warp& warp, Mask lanes) override;
  void on_dependency_wait(Warp& warp, Mask lanes) override;
  void on_trigger(Warp& warp, Mask lanes) override;

 private:
  struct BlockWaits {
    std::array<Mask, warp_size> behind{};        // by warp, the lanes that are behind the wait
    std::array<bool, barrier_count> barriers{};  // whether such a lane has arrived
    bool has_waited = false;
    bool has_triggered_early = false;
  };
  struct Rival {
    const RunningLaunch* launch = nullptr;
    const LineAccesses* line = nullptr;
  };

  Mask& behind_in(const Warp& warp) { return blocks_.of(*warp.block).behind[warp.index]; }
  const std::vector<Rival>& rivals_in(const Buffer& buffer);
  // `issuer` is the lane that has started an asynchronous access, whose own lanes are no threads.
  void check(Warp& warp, const WarpAccess& access, const Site& site, const Rival& rival,
             std::optional<unsigned> issuer = {});
  void pass_through_flag(Warp& warp, const WarpAccess& access, const Site& site);

  RunningLaunches running_;
  Findings& findings_;
  bool follows_ptx_;
  bool has_found_race_ = false;
  bool waits_before_trigger_ = false;
  std::unordered_map<Address, std::vector<Rival>> rivals_;  // by buffer
  BlockStates<BlockWaits> blocks_;
  std::set<const Cluster*> clusters_behind_;  // such a lane has arrived at their barrier
  // What threads behind the wait have written with atomic or volatile accesses.
  std::set<const std::byte*> shared_flags_;
  std::set<Address> buffers_with_flags_;
};

}  // namespace twinptx::emulator
