#include "emulator/assembler/sass_check.h"

#include "support/error.h"
#include "support/text.h"

namespace twinptx::emulator::assembler {

void SassCheck::add_kernel(KernelHandle kernel, Twin& twin, std::string_view ptx) {
  kernels_.try_emplace(kernel, KernelState{&twin, ptx});
}

SassCheck::KernelState* SassCheck::state_to_check(const Launch& launch) {
  const auto found = kernels_.find(launch.kernel);
  return launch.checks_sass && found != kernels_.end() ? &found->second : nullptr;
}

bool SassCheck::asks_about_approximations(const Grid& grid) const {
  return grid.settings.drops_idle_approximations &&
         !depending_on_approximations_.contains(grid.launch.kernel);
}

void SassCheck::before_launch(const Grid& grid) {
  const auto* const state = state_to_check(grid.launch);
  has_paused_ = false;
  snapshot_.drop();
  if ((state != nullptr && state->unchecked.empty()) || asks_about_approximations(grid)) {
    snapshot_.take(grid.memory);
  }
}

void SassCheck::check(const EndedLaunch& launch, KernelState& state, Worker& worker) {
  try {
    const auto verdict = hold_to_ptx(launch, *state.twin, state.ptx);
    state.has_run = true;
    if (verdict.open) {
      state.unchecked = phrase(*verdict.open);
    }
    if (const auto& mismatch = verdict.mismatch) {
      const bool is_blamed = mismatch->has_evidence();
      const Findings::Occurrence occurrence{Rule::assembler_mismatch,
                                            is_blamed ? Severity::error : Severity::warning,
                                            launch.grid.kernel.info.name, verdict.site};
      worker.findings.add(occurrence, [&] {
        return Finding{.cause = is_blamed ? Cause::ptxas_fault : Cause::unconfirmed,
                       .values = *mismatch};
      });
    }
  } catch (const Error& error) {
    state.has_run = false;
    state.unchecked = error.what();
  }
}

// A launch that has faulted has its finding, and no results.
void SassCheck::after_launch(const Grid& grid, Worker& worker, LaunchResult& result,
                             Listener* observer) {
  auto* const state = state_to_check(grid.launch);
  has_paused_ = has_paused_ || result.pause != Pause::none;
  if (has_paused_ || result.fault != Fault::none) {
    snapshot_.drop();
    if (state != nullptr && has_paused_) {
      result.unchecked_sass = phrase(findings::OpenResult::paused);
    }
    return;
  }
  const EndedLaunch launch{grid, worker.most_loops, snapshot_, observer};
  if (result.approximate && asks_about_approximations(grid)) {
    if (is_in("%clock", result.approximations) || depends_on_approximations(launch)) {
      depending_on_approximations_.insert(grid.launch.kernel);
    } else {
      result.approximations.clear();
      result.approximate = false;
    }
  }
  if (state != nullptr && state->unchecked.empty()) {
    check(launch, *state, worker);
  }
  if (state != nullptr) {
    result.unchecked_sass = state->unchecked;
    result.has_run_sass = state->has_run;
  }
  snapshot_.drop();
}

}  // namespace twinptx::emulator::assembler
