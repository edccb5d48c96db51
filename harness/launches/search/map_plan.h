// Gives a launch its tensor maps, and learns from its runs what was not stated of them.
//
// A map starts with the least box that there is. Its loads then leave an mbarrier short of what the
// kernel has announced, which tells their bytes. A store is as large as the part of its tile that
// has been written. The shape follows the steps in which the kernel moves the coordinates.
#pragma once

#include "launches/search/constraints.h"

namespace twinptx::launches {

class MapPlan {
 public:
  // Throws Error if CUDA would refuse what is stated.
  MapPlan(const Subject& subject, const Constraints& constraints);

  // Comes after the launch's other regions. With `has_least_stores`, an invented map that is only
  // stored to has the least box.
  void add_maps(const RegionPlan& regions, bool has_least_stores, KernelLaunch& launch) const;
  // Returns whether the launch should be made anew.
  bool learn(const KernelLaunch& launch, const Run& run);
  // For a launch of a golden. The map stays a guess, as the host's may have changed since.
  void keep(const std::string& name, const StatedMap& kept);

 private:
  struct Plan {
    MapSlot slot;
    StatedMap stated;
    bool is_guess = true;
    emulator::TensorMap map;  // with no sizes
    TileUse use;
    std::uint64_t loaded_bytes = 0;  // 0 until an mbarrier has told them
  };

  [[nodiscard]] emulator::TensorMap least_map(const Plan& plan) const;
  [[nodiscard]] emulator::TensorMap best_map(const Plan& plan) const;
  [[nodiscard]] LaunchMap launch_map(const Plan& plan, const KernelLaunch& launch) const;
  static void learn_loaded_bytes(const std::vector<Plan*>& miscounted, std::int64_t missing_bytes);

  const Signature& signature_;
  emulator::TensorType likely_type_{};
  std::vector<Plan> plans_;
};

}  // namespace twinptx::launches
