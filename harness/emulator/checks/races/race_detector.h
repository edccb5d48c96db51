// Finds data races: two accesses to one byte by different threads, at least one a write, of which
// neither happens before the other.
//
// This is a happens-before detector with vector clocks and shadow memory, of the family of
// FastTrack (Flanagan and Freund, 2009) and ThreadSanitizer. It reports a race whether or not the
// two accesses came in a harmful order in this run. Take:
//
//   tile[threadIdx.x] = x;    // thread 0 writes at time 1, and the shadow of tile[0] says so
//   __syncthreads();          // the block's time becomes 2, and so does its floor
//   y = tile[0];              // thread 32 finds that write, and 1 < 2: it happened before
//
// Without the barrier the floor is 0, no clock of thread 32 covers the write, and that is a race.
//
// Happens-before (happens_before.h). Each block counts its synchronisations: that is its time. A
// thread's vector clock says, for every other thread, up to what time that one's accesses happen
// before its own next one. A million threads cannot each have such a clock, so the common cases
// are single numbers: a barrier raises the *floor* of its block or warp, and all that these threads
// did before the floor is ordered. Real clocks (vector_clock.h) are made only for fences, release
// and acquire, and barriers among some warps. Launches and copies are ordered by their streams.
//
// Epochs (history.h). As in FastTrack, a past access is not kept as a vector clock but as an epoch:
// one thread and one time, here with the instruction and the launch. Testing it against the current
// thread takes one comparison. All 32 lanes of a warp share one entry in the table of epochs.
//
// Shadow memory (shadow.h). Each buffer is divided into cells, and a cell names the epoch and lane
// of an earlier access. Where FastTrack would grow a vector of all concurrent readers, this keeps a
// fixed number, as ThreadSanitizer does: two each of plain writes, plain reads, atomic writes and
// atomic reads. So it never invents a race, but may miss one with a reader that it has dropped.
// One more cell keeps what the latest write has replaced, since a race with that write is only a
// warning if both store one value.
//
// For each access by a warp:
// 1. cell_check.cpp tests the cells of the kinds that it conflicts with, and enters it in its own;
// 2. race_report.cpp judges each unordered pair, and says which synchronisation is missing. For
//    that, hand_off.cpp looks for the flag or lock between the two, in the log of flag_log.h;
// 3. if it is atomic or volatile, happens_before.cpp passes clocks through its address.
// transfers.cpp does the like for copies and fills, pending_copies.cpp for cp.async, and
// async_agents.cpp for bulk copies and wgmma.
#pragma once

#include "emulator/checks/races/race_state.h"
#include "emulator/core/listener.h"

namespace twinptx::emulator {

// It serves one worker, and must outlive the buffers that it has seen.
class RaceDetector final : public Listener {
 public:
  // The launch or transfer of each event is the work that began last in `streams`.
  RaceDetector(const Settings& settings, const Program& program, const StreamOrder& streams,
               Findings& findings)
      : state_{settings, program, streams, findings, History(settings, streams)} {}

  [[nodiscard]] Topics topics() const override {
    return {.accesses = true, .synchronization = true};
  }

  void on_launch_begin(const Grid& grid) override;
  void on_launch_end() override;
  void on_cluster_begin(Cluster& cluster) override;
  void on_cluster_end(Cluster& cluster) override;
  void on_block_end(ThreadBlock& block) override;
  void on_transfer(const Transfer& transfer) override;
  void on_host_wait() override;

  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
  void on_async_store(Warp& warp, const WarpAccess& access, const Site& site,
                      const StoredValues& values) override;
  void on_async_access(const AsyncTicket& ticket, const WarpAccess& access,
                       const Site& site) override;

  void on_atomic(Warp& warp, const WarpAccess& access, const Site& site,
                 const AtomicOutcome& outcome) override;
  void on_async_load_end(Warp& warp, const WarpAccess& access, const Site& site,
                         const StoredValues& values) override;
  void on_fence(Warp& warp, Mask lanes, const Site& site) override;
  void on_exchange(Warp& warp, Mask lanes, const Site& site) override;
  void on_child_work(Warp& warp, unsigned lane) override;
  void on_warp_barrier(Warp& warp, Mask lanes) override;
  void on_barrier_arrive(Warp& warp, unsigned number) override;
  void on_barrier_complete(ThreadBlock& block, unsigned number) override;
  void on_cluster_arrive(Warp& warp, Mask lanes, const Site& site) override;
  void on_cluster_barrier_complete(Cluster& cluster) override;
  void on_cluster_wait(Warp& warp, Mask lanes) override;
  void on_async_start(const AsyncTicket& ticket, Mask lanes) override;
  void on_async_wait(const AsyncTicket& ticket, Mask lanes) override;
  void on_async_arrival(const AsyncTicket& ticket) override;

 private:
  RaceState state_;
  std::size_t warps_ = 0;  // of each block
};

}  // namespace twinptx::emulator
