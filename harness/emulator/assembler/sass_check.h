// Follows each launch of PTX with its SASS, and remembers what that has shown about each kernel.
#pragma once

#include <set>

#include "emulator/assembler/inquiry.h"

namespace twinptx::emulator::assembler {

class SassCheck {
 public:
  // It must hear of the launches' accesses.
  Listener& listener() { return snapshot_; }

  // The twin and the text must outlive this.
  void add_kernel(KernelHandle kernel, Twin& twin, std::string_view ptx);

  void before_launch(const Grid& grid);
  // After each part of a launch. Adds to the result and to the worker's findings. `observer` hears
  // the SASS run, and may be null.
  void after_launch(const Grid& grid, Worker& worker, LaunchResult& result, Listener* observer);

 private:
  struct KernelState {
    Twin* twin = nullptr;
    std::string_view ptx;
    bool has_run = false;
    std::string unchecked;  // once its SASS has told nothing, it is not run again
  };

  KernelState* state_to_check(const Launch& launch);
  bool asks_about_approximations(const Grid& grid) const;
  static void check(const EndedLaunch& launch, KernelState& state, Worker& worker);

  Snapshot snapshot_;
  std::map<KernelHandle, KernelState> kernels_;
  std::set<KernelHandle> depending_on_approximations_;
  bool has_paused_ = false;
};

}  // namespace twinptx::emulator::assembler
