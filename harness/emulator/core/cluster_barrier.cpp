#include "emulator/core/cluster_barrier.h"

#include "emulator/core/suspension.h"
#include "emulator/core/worker.h"

namespace twinptx::emulator {

void arrive_at_cluster_barrier(Warp& warp, Mask lanes, const Site& site) {
  for (auto* listener : warp.worker->listeners.of_synchronization()) {
    listener->on_cluster_arrive(warp, lanes, site);
  }
  warp.in_cluster_barrier |= lanes;
  ++warp.worker->progress;
  auto& cluster = *warp.block->cluster;
  cluster.has_barrier_arrivals = true;
  resolve_cluster_barrier(cluster);
}

void wait_at_cluster_barrier(Warp& warp, Mask lanes) {
  if ((warp.in_cluster_barrier & lanes) != 0) {
    suspend(warp, Suspension::cluster_barrier);
    return;
  }
  for (auto* listener : warp.worker->listeners.of_synchronization()) {
    listener->on_cluster_wait(warp, lanes);
  }
}

void resolve_cluster_barrier(Cluster& cluster) {
  const auto has_arrived = [](const Warp& warp) {
    return (warp.live & ~warp.in_cluster_barrier) == 0;
  };
  for (const auto& block : cluster.blocks) {
    if (!std::ranges::all_of(block.warps, has_arrived)) {
      return;
    }
  }
  cluster.has_barrier_arrivals = false;
  for (auto& block : cluster.blocks) {
    for (auto& warp : block.warps) {
      warp.in_cluster_barrier = 0;
      wake(warp, Suspension::cluster_barrier);
    }
  }
  for (auto* listener : cluster.blocks[0].warps[0].worker->listeners.of_synchronization()) {
    listener->on_cluster_barrier_complete(cluster);
  }
}

}  // namespace twinptx::emulator
