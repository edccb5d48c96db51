// Tries a launch that has locks or flags under other schedules, for the races that its own hid.
//
//   block 0:  x = 1;  lock(); unlock();
//   block 1:          lock(); unlock();  use(x);
//
// If block 0 runs first, the lock orders the two accesses, though only by chance. So the launch
// runs again from a snapshot, in memory of its own. The program sees nothing of that.
//
// Each kernel has a budget of steps for these runs, so the outcome is the same on every machine.
#pragma once

#include "emulator/assembler/trial.h"

namespace twinptx::emulator {

class OtherSchedules {
 public:
  void before_launch(const Grid& grid, Worker& worker);
  // After each part of a launch. Adds to the result and to the worker's findings.
  void after_launch(const Grid& grid, Worker& worker, LaunchResult& result);

 private:
  // A warp's accesses and rounds of loops.
  static constexpr std::int64_t steps_of_kernel = 1'000'000;

  struct KernelState {
    std::int64_t budget = steps_of_kernel;
    std::uint64_t launches = 0;
    bool has_flags = false;
    bool has_tried_order = false;
  };

  // Keeps the snapshot of a launch, for as long as it is short enough to be tried again.
  class Recorder final : public Listener {
   public:
    [[nodiscard]] Topics topics() const override { return {.accesses = true}; }
    void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                   const StoredValues* values) override;
    void on_free(const Buffer& buffer) override { snapshot.on_free(buffer); }

    assembler::Snapshot snapshot;
    std::int64_t accesses_left = 0;
  };

  bool try_schedule(const Grid& grid, const Schedule& schedule, KernelState& state,
                    Worker& worker) const;

  std::map<KernelHandle, KernelState> kernels_;
  Recorder recorder_;
  bool has_paused_ = false;
};

}  // namespace twinptx::emulator
