#include "emulator/other_schedules.h"

#include "emulator/core/faults.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

constexpr std::int64_t steps_of_setup = 2'000;  // what a run costs before it starts
constexpr std::uint64_t launches_in_doubt = 16;
constexpr std::int64_t most_recorded_accesses = 4'000'000;

// Ends a run that has used up the budget.
class StepLimit final : public Listener {
 public:
  explicit StepLimit(std::int64_t& budget) : budget_(budget) {}

  [[nodiscard]] Topics topics() const override { return {.accesses = true}; }
  void on_access(Warp& /*warp*/, const WarpAccess& /*access*/, const Site& /*site*/,
                 const StoredValues* /*values*/) override {
    spend(1);
  }
  void on_block_end(ThreadBlock& block) override {
    for (const auto& warp : block.warps) {
      spend(static_cast<std::int64_t>(warp.loops) + 1);
    }
  }

 private:
  void spend(std::int64_t steps) {
    budget_ -= steps;
    if (budget_ <= 0) {
      throw LaunchStopped(Fault::deadlock);
    }
  }

  std::int64_t& budget_;
};

bool reads_flags(const Code& code) {
  return std::ranges::any_of(code.ops, [](const MicroOp& op) {
    return op.site != nullptr && op.site->chooses_order() != OrderChosenBy::nothing;
  });
}

bool tries_schedules(const Settings& settings) {
  return settings.check_races && settings.flag_schedules > 0;
}

}  // namespace

void OtherSchedules::Recorder::on_access(Warp& warp, const WarpAccess& access, const Site& site,
                                         const StoredValues* values) {
  if (--accesses_left == 0) {
    snapshot.drop();
  }
  snapshot.on_access(warp, access, site, values);
}

// Whether a callee has flags shows only when it runs, so the first launches are recorded in doubt.
void OtherSchedules::before_launch(const Grid& grid, Worker& worker) {
  worker.listeners.remove(recorder_);
  recorder_.accesses_left = 0;
  has_paused_ = false;
  if (!tries_schedules(grid.settings)) {
    return;
  }
  const auto& code = grid.program.code_of(*grid.kernel.function);
  auto& state = kernels_[grid.launch.kernel];
  if (++state.launches == 1) {
    state.has_flags = reads_flags(code);
  }
  const bool may_have_callees_flags = !code.calls.empty() && state.launches <= launches_in_doubt;
  if (code.has_convergence_barriers) {
    state.has_tried_order = true;  // races are judged on PTX
    return;
  }
  if (state.budget > 0 && (state.has_flags || may_have_callees_flags)) {
    recorder_.snapshot.take(grid.memory);
    recorder_.accesses_left = most_recorded_accesses;
    worker.listeners.add(recorder_);
  }
}

// Returns whether the budget was enough. Only races are kept: a fault or a wait that never ends may
// come of an order that the program rules out in a way that the emulator does not know.
bool OtherSchedules::try_schedule(const Grid& grid, const Schedule& schedule, KernelState& state,
                                  Worker& worker) const {
  auto settings = grid.settings;
  settings.seed = schedule.seed;
  settings.order = schedule.order;
  settings.is_other_schedule = true;
  const Grid other{settings,    grid.program, grid.memory,   grid.launch,
                   grid.kernel, grid.number,  grid.workspace};
  state.budget -= steps_of_setup;
  StepLimit limit(state.budget);
  try {
    const auto outcome =
        run_trial(other, worker.most_loops, recorder_.snapshot,
                  {.kernel = &grid.kernel, .checks_races = true, .observer = &limit});
    worker.findings.add_news(outcome.findings, Rule::data_race);
  } catch (const Error&) {
    state.budget = 0;  // the launch itself has run, so this must not fail it
  }
  return state.budget > 0;
}

// A launch that has waited for the host cannot run again without it.
void OtherSchedules::after_launch(const Grid& grid, Worker& worker, LaunchResult& result) {
  has_paused_ = has_paused_ || result.pause != Pause::none;
  const bool has_ended_well = !has_paused_ && result.fault == Fault::none;
  if (tries_schedules(grid.settings) && has_ended_well &&
      result.order_chosen_by != OrderChosenBy::nothing) {
    auto& state = kernels_[grid.launch.kernel];
    state.has_flags = true;
    for (const auto& schedule : schedules_after(grid.settings.seed, result.order_chosen_by,
                                                grid.settings.flag_schedules)) {
      if (recorder_.accesses_left <= 0 || !try_schedule(grid, schedule, state, worker)) {
        break;
      }
      state.has_tried_order = true;
    }
    result.has_untried_order = !state.has_tried_order;
  }
  recorder_.snapshot.drop();
  recorder_.accesses_left = 0;
}

}  // namespace twinptx::emulator
