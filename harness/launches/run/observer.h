// Listens to a launch on the emulator: fills its memory, notes where its lanes go, and ends it when
// it has used up its steps.
#pragma once

#include "launches/run/side.h"

namespace twinptx::launches {

class Observer final : public emulator::Listener {
 public:
  // Before each launch. All four must outlive it.
  void watch(const KernelCode& code, const RunOptions& options, RegionMemory& memory, Run& run);
  // How much dynamic shared memory the access that ended the launch would have needed, or 0.
  [[nodiscard]] std::uint64_t missed_shared_bytes() const { return missed_shared_bytes_; }
  TileRecord take_tiles(const std::vector<Finding>& findings) {
    return std::exchange(tiles_, {}).record(findings);
  }

  [[nodiscard]] Topics topics() const override { return {.accesses = true, .control = true}; }
  void on_access(emulator::Warp& warp, const emulator::WarpAccess& access,
                 const emulator::Site& site, const emulator::StoredValues* values) override;
  void on_async_store(emulator::Warp& warp, const emulator::WarpAccess& access,
                      const emulator::Site& site, const emulator::StoredValues& values) override;
  void on_tensor_copy(const emulator::TensorCopyStart& copy) override;
  void on_bad_access(emulator::Warp& warp, const emulator::BadAccess& access) override;
  void on_basic_block(emulator::Warp& warp, const emulator::BasicBlock& block, emulator::Mask lanes,
                      emulator::Mask jumping) override;
  void on_division_by_zero(emulator::Warp& warp, const emulator::Site& site) override;

 private:
  struct SampleCount {
    const emulator::Buffer* buffer = nullptr;  // that the site touched last
    int in_buffer = 0;
    int in_all = 0;
  };

  void find_function(const emulator::DeviceFunction& function);
  void visit_outline(emulator::Warp& warp, const emulator::WarpAccess& access,
                     const emulator::Site& site);
  static void visit(BlockTrace& trace, const emulator::Warp& warp, emulator::Mask lanes);
  void count_steps(std::uint64_t instructions);
  [[noreturn]] void stop(Ending ending);

  const KernelCode* code_ = nullptr;
  const RunOptions* options_ = nullptr;
  RegionMemory* memory_ = nullptr;
  Run* run_ = nullptr;
  std::uint64_t instructions_ = 0;
  std::uint64_t missed_shared_bytes_ = 0;
  const emulator::DeviceFunction* function_ = nullptr;  // the last one that ran, and its blocks
  std::span<BlockTrace> traces_;
  TileWatch tiles_;
  std::vector<SampleCount> samples_taken_;  // by site, over all launches
};

}  // namespace twinptx::launches
