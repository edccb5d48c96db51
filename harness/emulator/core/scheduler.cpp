#include "emulator/core/scheduler.h"

#include <algorithm>
#include <cassert>
#include <cfenv>
#include <numeric>

#include "emulator/core/calls.h"
#include "emulator/core/convergence.h"
#include "emulator/core/deadlock.h"
#include "emulator/core/faults.h"
#include "emulator/core/interpreter.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

// An H100 has 132 multiprocessors, each for 32 blocks or 64 warps.
constexpr std::size_t most_resident_blocks = 132 * 32;
constexpr std::size_t most_resident_warps = 132 * 64;
constexpr std::size_t resident_blocks_under_seed = 4;
// A schedule permutes blocks only within runs of this many, which all fit at once: a look-back scan
// counts on earlier blocks having started.
constexpr std::uint64_t shuffled_blocks = 256;

// In backward branches and calls.
constexpr std::int64_t long_time_slice = 1 << 14;
constexpr std::int64_t short_time_slice = 8;

// Blocks that have run for this many rounds without ending may wait for one that has not started.
constexpr std::uint64_t patient_rounds = 16;
// With no sign of polling, that suspicion admits more only while fewer than these are resident.
constexpr std::size_t few_blocks = 8;
// A poll of a flag while memory stays the same counts as this many iterations of a loop.
constexpr std::uint64_t idle_poll_weight = 10;
constexpr std::uint64_t polls_between_pauses = 10'000;

bool can_run(const Warp& warp) {
  return std::ranges::any_of(
      warp.groups, [](const LaneGroup& group) { return group.is_ready() || is_converging(group); });
}

bool has_ended(const ThreadBlock* block) { return block->live_warps == 0; }

// Says which kernel and line met what the emulator cannot do.
void run_in_context(Warp& warp) {
  try {
    run_warp(warp);
  } catch (const Error& error) {
    std::string place;
    if (const auto& [file, line] = *warp.pc->site->location; line != 0) {
      place = fmt::format("{}:{}: ", file, line);
    }
    throw Error("{}in kernel {}: {}", place, warp.grid->kernel.info.name, error.what())
        .hint(error.hint());
  }
}

// Instructions use the host's floating-point unit, whose modes the program may have changed.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

class Scheduler {
 public:
  Scheduler(const Grid& grid, Worker& worker, const Code& code)
      : grid_(grid),
        worker_(worker),
        code_(code),
        threads_(static_cast<unsigned>(volume(grid.launch.block))),
        warps_((threads_ + warp_size - 1) / warp_size),
        blocks_(volume(grid.launch.grid)),
        capacity_(std::min(most_resident_blocks, most_resident_warps / warps_)) {}

  Pause run(bool may_pause) {
    may_pause_ = may_pause;
    if (grid_.launch.cooperative) {
      capacity_ = blocks_;
      admit(capacity_);
    }
    const std::size_t usual = worker_.random ? resident_blocks_under_seed : 1;
    const auto progress_before = worker_.progress;
    for (admit(usual); !resident_.empty(); admit(usual)) {
      run_round();
      if (pauses_) {
        return pause(worker_.progress == progress_before);
      }
    }
    return Pause::none;
  }

 private:
  Pause pause(bool idle) {
    pauses_ = false;
    // The host may now write memory, after which a block that spun may do so no more.
    ++worker_.progress;
    if (idle) {
      stalled_polls_ = 0;
    }
    polls_at_pause_ = stalled_polls_;
    return idle ? Pause::idle : Pause::after_progress;
  }

  void run_round() {
    const auto progress_before = worker_.progress;
    const auto polls_before = worker_.polls;
    for (auto* block : resident_) {
      run_block(*block);
    }
    const auto polls = worker_.polls - polls_before;
    polled_ = polls != 0;
    if (retire_ended_blocks()) {
      stalled_rounds_ = 0;
      stalled_polls_ = 0;
      polls_at_pause_ = 0;
      return;
    }
    const bool idle = worker_.progress == progress_before;
    ++stalled_rounds_;
    stalled_polls_ += idle ? polls * idle_poll_weight : polls;
    relieve_stall(idle);
  }

  // No block has ended in this round. `idle` says that nothing was written either.
  void relieve_stall(bool idle) {
    const auto count = resident_.size();
    const bool livelocked =
        std::ranges::all_of(resident_, [&](const ThreadBlock* block) { return spins(*block); });
    // With no flag to wait for, the blocks to come will most likely spin too.
    if (livelocked && worker_.polls == 0) {
      time_slice_ = short_time_slice;
    }
    const bool overdue = stalled_rounds_ % patient_rounds == 0 && (polled_ || count < few_blocks);
    if (livelocked || (idle && polled_) || overdue) {
      admit(2 * count);
    }
    const bool is_stuck = livelocked && resident_.size() == count;
    pauses_ = may_pause_ && worker_.depends_on_host &&
              (is_stuck || stalled_polls_ - polls_at_pause_ > polls_between_pauses);
    if (is_stuck && !pauses_) {
      stop_deadlock(resident_, started_ < blocks_);
    }
    // Waits that count their iterations never repeat a state, and they yield long before the limit.
    if (stalled_polls_ > grid_.settings.loop_limit) {
      auto& warps = resident_.front()->warps;
      const auto warp = std::ranges::find_if(warps, can_run);
      assert(warp != warps.end());
      stop_runaway(*warp, first_lane(warp->live));
    }
  }

  // It is proven to repeat itself until some other block makes progress.
  [[nodiscard]] bool spins(const ThreadBlock& block) const {
    return block.spinning.repeats_in(worker_.progress);
  }

  void admit(std::size_t wanted) {
    while (resident_.size() < std::min(wanted, capacity_) && started_ < blocks_) {
      if (spare_.empty()) {
        spare_.push_back(&storage_.emplace_back());
      }
      resident_.push_back(spare_.back());
      spare_.pop_back();
      start(*resident_.back());
    }
  }

  std::uint64_t next_block_number() {
    const auto place = started_++;
    if (worker_.order == RunOrder::opposite) {
      const auto first = place - place % shuffled_blocks;
      return std::min(first + shuffled_blocks, blocks_) - 1 - (place - first);
    }
    if (!worker_.random) {
      return place;
    }
    // Fisher and Yates by hand, since std::shuffle differs between standard libraries.
    if (place % shuffled_blocks == 0) {
      shuffled_.resize(std::min(shuffled_blocks, blocks_ - place));
      std::iota(shuffled_.begin(), shuffled_.end(), place);
      for (std::size_t at = 1; at < shuffled_.size(); ++at) {
        std::swap(shuffled_[at], shuffled_[(*worker_.random)() % (at + 1)]);
      }
    }
    return shuffled_[place % shuffled_blocks];
  }

  // `block` is new, or has ended and keeps its memory.
  void start(ThreadBlock& block) {
    assert(has_ended(&block));
    block.number = next_block_number();
    block.index = findings::position_in(grid_.launch.grid, block.number);
    block.warps.resize(warps_);
    block.live_warps = all_lanes >> (warp_size - warps_);
    block.barriers = {};
    block.spinning = {};
    block.endless_loop = {};
    block.loops_when_sampled = 0;
    for (unsigned index = 0; index < warps_; ++index) {
      start_warp(block, index);
    }
    for (auto* listener : worker_.listeners.all()) {
      listener->on_block_begin(block);
    }
    for (auto& buffer : block.shared) {
      std::memset(buffer->data, 0, buffer->bytes);
      for (auto* listener : worker_.listeners.all()) {
        listener->on_allocate(*buffer);
      }
    }
  }

  void start_warp(ThreadBlock& block, unsigned index) {
    const auto lanes = std::min(warp_size, threads_ - index * warp_size);
    auto& warp = block.warps[index];
    warp.block = &block;
    warp.worker = &worker_;
    warp.grid = &grid_;
    warp.index = index;
    warp.live = all_lanes >> (warp_size - lanes);
    start_kernel(warp, code_);
  }

  // Returns whether any had ended.
  bool retire_ended_blocks() {
    const auto first_retired = spare_.size();
    std::ranges::copy_if(resident_, std::back_inserter(spare_), has_ended);
    if (std::erase_if(resident_, has_ended) == 0) {
      return false;
    }
    time_slice_ = long_time_slice;
    const bool starts_blocks_in_order = !worker_.random && worker_.order != RunOrder::opposite;
    if (starts_blocks_in_order) {
      worker_.ended_blocks = resident_.empty() ? started_ : resident_.front()->number;
    }
    for (auto* block : std::span(spare_).subspan(first_retired)) {
      for (auto* listener : worker_.listeners.all()) {
        listener->on_block_end(*block);
      }
    }
    return true;
  }

  // Lets each warp run until it has used up its time slice or waits for one that has.
  void run_block(ThreadBlock& block) {
    if (spins(block)) {
      return;
    }
    give_time_slices(block);
    const auto rotation = worker_.random ? (*worker_.random)() : 0;
    for (bool any_ran = true; any_ran;) {
      any_ran = false;
      for (unsigned turn = 0; turn < warps_; ++turn) {
        auto& warp = block.warps[warp_in_turn(turn, rotation)];
        if (!warp.preempted && can_run(warp)) {
          run_in_context(warp);
          any_ran = true;
        }
      }
    }
    if (!has_ended(&block)) {
      watch_for_deadlock(block);
    }
  }

  void give_time_slices(ThreadBlock& block) const {
    for (auto& warp : block.warps) {
      warp.time_slice = time_slice_;
      warp.preempted = false;
    }
    // The oldest warp gets as long a slice as all others together, so that a runaway loop reaches
    // the limit in one warp and not in each of them.
    if (&block == resident_.front() && stalled_rounds_ > patient_rounds && !polled_) {
      for (auto& warp : block.warps) {
        warp.time_slice *= static_cast<std::int64_t>(resident_.size() * warps_);
        if (can_run(warp)) {
          break;
        }
      }
    }
  }

  // A random `rotation` gives the first warp, and one of its bits the direction.
  [[nodiscard]] std::size_t warp_in_turn(unsigned turn, std::uint64_t rotation) const {
    if (worker_.order == RunOrder::opposite) {
      return warps_ - 1 - turn;
    }
    if (rotation == 0) {
      return turn;
    }
    if ((rotation & 64) != 0) {
      return (rotation + turn) % warps_;
    }
    return (rotation + warps_ - turn) % warps_;
  }

  void watch_for_deadlock(ThreadBlock& block) const {
    if (std::ranges::none_of(block.warps, can_run)) {
      stop_deadlock(std::array{&block}, false);
    }
    std::uint64_t loops = 0;
    for (const auto& warp : block.warps) {
      loops += warp.loops;
    }
    // Sampling costs little beside this many loops, and much beside one short round.
    if (loops - block.loops_when_sampled < long_time_slice / 2) {
      constexpr std::uint64_t rounds_before_sampling = 7;
      block.spinning.sample(block, worker_.progress, rounds_before_sampling);
      return;
    }
    block.loops_when_sampled = loops;
    block.spinning.sample(block, worker_.progress, 0);
    block.endless_loop.sample(block, block.branch_inputs, 0);
    if (block.endless_loop.repeats) {
      stop_endless_loop(block);
    }
  }

  const Grid& grid_;
  Worker& worker_;
  const Code& code_;
  unsigned threads_;  // of one block, like the next
  unsigned warps_;
  std::uint64_t blocks_;
  std::size_t capacity_;
  std::uint64_t started_ = 0;
  std::uint64_t stalled_rounds_ = 0;  // since a block last ended, like the next two
  std::uint64_t stalled_polls_ = 0;
  std::uint64_t polls_at_pause_ = 0;
  bool may_pause_ = false;
  bool pauses_ = false;  // after this round
  std::int64_t time_slice_ = long_time_slice;
  bool polled_ = false;  // in the last round
  std::deque<ThreadBlock> storage_;
  std::vector<ThreadBlock*> resident_;  // oldest first
  std::vector<ThreadBlock*> spare_;
  std::vector<std::uint64_t> shuffled_;
};

GridRun::GridRun(const Grid& grid, Worker& worker)
    : grid_(grid), worker_(worker), scope_(grid, worker) {
  assert(volume(grid.launch.block) > 0 && volume(grid.launch.block) <= most_block_threads);
  const DefaultFloatModes modes;
  const auto& code = grid.program.code_of(*grid.kernel.function, grid.decoding);
  if (code.make_banks) {
    worker.banks = code.make_banks(grid);
  }
  scheduler_ = std::make_unique<Scheduler>(grid, worker, code);
}

GridRun::~GridRun() = default;

LaunchResult GridRun::proceed(bool may_pause) {
  const DefaultFloatModes modes;
  LaunchResult result;
  try {
    result.pause = scheduler_->run(may_pause);
  } catch (const LaunchStopped& stopped) {
    result.fault = stopped.fault;
  }
  result.approximations = grid_.program.approximations(worker_.status);
  result.approximate = !result.approximations.empty();
  result.order_chosen_by = worker_.order_chosen_by;
  result.contracted = (worker_.status & status_contracted) != 0;
  return result;
}

}  // namespace twinptx::emulator
