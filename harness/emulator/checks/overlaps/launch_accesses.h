// What a launch does to global memory that a dependent launch can race with, as ranges by source
// line. Whether a dependent one will follow is not known yet, so every launch keeps its writes.
//
// The dependent launch starts once each block has triggered it or has exited. By then, a block has
// made the reads that precede its trigger. Its writes show only if a fence precedes it too (see
// cudaTriggerProgrammaticLaunchCompletion in CUDA's runtime API).
#pragma once

#include <set>

#include "emulator/checks/overlaps/block_states.h"
#include "emulator/core/listener.h"

namespace twinptx::emulator {

struct AddressRange {
  Address first = 0;
  Address end = 0;
};

// The accesses of one kind on one line.
struct LineAccesses {
  const Site* site = nullptr;
  std::vector<AddressRange> ranges;
  bool outlasts_trigger = false;  // some may be made, or may show, only after it

  // The lowest address that they share with the range. Needs LaunchAccesses::sort.
  [[nodiscard]] std::optional<Address> first_within(const AddressRange& range) const;
};

struct LaunchAccesses {
  Work work;
  const KernelInfo* kernel = nullptr;
  std::vector<LineAccesses> lines;
  bool has_released = false;  // it has fenced, so it can pass data on with a flag
  bool is_sorted = false;

  void sort();
};

class AccessRecorder final : public Listener {
 public:
  // The launch is the work that began last in `streams`.
  explicit AccessRecorder(const StreamOrder& streams) : streams_(streams) {}

  // Of the latest launch.
  std::shared_ptr<LaunchAccesses> take() { return std::move(launch_); }

  [[nodiscard]] Topics topics() const override {
    return {.accesses = true, .synchronization = true};
  }
  void on_launch_begin(const Grid& grid) override;
  void on_launch_end() override;
  void on_block_end(ThreadBlock& block) override;
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
  void on_fence(Warp& warp, Mask lanes, const Site& site) override;
  void on_barrier_complete(ThreadBlock& block, unsigned number) override;
  void on_cluster_barrier_complete(Cluster& cluster) override;
  void on_trigger(Warp& warp, Mask lanes) override;

 private:
  // Bit i is line i, and the highest bit stands for all further ones.
  using LineSet = std::uint64_t;

  struct WarpLines {
    LineSet accessed = 0;  // since the last barrier
    LineSet unfenced = 0;  // written since then, and since its last fence
  };
  struct BlockLines {
    std::vector<WarpLines> warps;  // empty while there is nothing in them
    LineSet unfenced = 0;          // written before the last barrier, and any warp may fence them
    bool has_triggered = false;
  };

  std::size_t line_of(const Site& site);
  static LineSet all_unfenced(const BlockLines& block);

  const StreamOrder& streams_;
  std::shared_ptr<LaunchAccesses> launch_;
  std::unordered_map<const Site*, std::size_t> line_numbers_;
  BlockStates<BlockLines> blocks_;
  LineSet outlasting_ = 0;
  bool keeps_reads_ = false;
  std::set<KernelHandle> triggering_kernels_;  // only their reads can come after a trigger
};

}  // namespace twinptx::emulator
