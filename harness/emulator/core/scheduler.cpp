#include "emulator/core/scheduler.h"

#include <algorithm>
#include <cassert>
#include <cfenv>
#include <numeric>

#include "emulator/core/bulk_copies.h"
#include "emulator/core/calls.h"
#include "emulator/core/convergence.h"
#include "emulator/core/deadlock.h"
#include "emulator/core/faults.h"
#include "emulator/core/interpreter.h"
#include "emulator/core/mbarriers.h"
#include "emulator/core/suspension.h"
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
  return std::ranges::any_of(warp.groups, [&](const LaneGroup& group) {
    return group.is_ready() || (is_converging(group) && !has_suspended_lanes(warp));
  });
}

bool has_runnable_warp(const ThreadBlock& block) {
  return std::ranges::any_of(block.warps, can_run);
}

bool has_ended(const Cluster* cluster) {
  return std::ranges::all_of(cluster->blocks,
                             [](const ThreadBlock& block) { return block.live_warps == 0; });
}

std::vector<ThreadBlock*> blocks_of(std::span<Cluster* const> clusters) {
  std::vector<ThreadBlock*> blocks;
  for (auto* cluster : clusters) {
    for (auto& block : cluster->blocks) {
      blocks.push_back(&block);
    }
  }
  return blocks;
}

// Waits at mbarriers end in vain, so that their loops go round and show whether they ever end.
void time_out_waits(Cluster& cluster) {
  for (auto& block : cluster.blocks) {
    for (auto& warp : block.warps) {
      warp.timed_out |= wake(warp, Suspension::mbarrier);
    }
  }
}

Dim3 clusters_in(const Grid& grid) {
  const auto size = cluster_size(grid);
  auto counts = grid.launch.grid;
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    if (size[axis] == 0 || counts[axis] % size[axis] != 0 || volume(size) > most_cluster_blocks) {
      throw Error("kernel {} cannot run {} blocks in clusters of {}", grid.kernel.info.name,
                  counts[axis], size[axis]);
    }
    counts[axis] /= size[axis];
  }
  return counts;
}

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
        cluster_size_(cluster_size(grid)),
        cluster_counts_(clusters_in(grid)),
        clusters_(volume(cluster_counts_)),
        capacity_(std::min(most_resident_blocks, most_resident_warps / warps_) /
                  volume(cluster_size_)) {}

  Pause run(bool may_pause) {
    may_pause_ = may_pause;
    if (grid_.launch.cooperative) {
      capacity_ = clusters_;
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
    for (auto* cluster : resident_) {
      run_cluster(*cluster);
    }
    const auto polls = worker_.polls - polls_before;
    polled_ = polls != 0;
    if (retire_ended_clusters()) {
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
        std::ranges::all_of(resident_, [&](const Cluster* cluster) { return spins(*cluster); });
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
      stop_deadlock(blocks_of(resident_), started_ < clusters_);
    }
    // Waits that count their iterations never repeat a state, and they yield long before the limit.
    if (stalled_polls_ > grid_.settings.loop_limit) {
      auto& warps = std::ranges::find_if(resident_.front()->blocks, has_runnable_warp)->warps;
      const auto warp = std::ranges::find_if(warps, can_run);
      assert(warp != warps.end());
      stop_runaway(*warp, first_lane(warp->live));
    }
  }

  // It is proven to repeat itself until some other block makes progress.
  [[nodiscard]] bool spins(const Cluster& cluster) const {
    return std::ranges::all_of(cluster.blocks, [&](const ThreadBlock& block) {
      return block.spinning.repeats_in(worker_.progress) || !has_runnable_warp(block);
    });
  }

  void admit(std::size_t wanted) {
    while (resident_.size() < std::min(wanted, capacity_) && started_ < clusters_) {
      if (spare_.empty()) {
        spare_.push_back(&storage_.emplace_back());
      }
      resident_.push_back(spare_.back());
      spare_.pop_back();
      start(*resident_.back());
    }
  }

  std::uint64_t next_cluster_number() {
    const auto place = started_++;
    if (worker_.order == RunOrder::opposite) {
      const auto first = place - place % shuffled_blocks;
      return std::min(first + shuffled_blocks, clusters_) - 1 - (place - first);
    }
    if (!worker_.random) {
      return place;
    }
    // Fisher and Yates by hand, since std::shuffle differs between standard libraries.
    if (place % shuffled_blocks == 0) {
      shuffled_.resize(std::min(shuffled_blocks, clusters_ - place));
      std::iota(shuffled_.begin(), shuffled_.end(), place);
      for (std::size_t at = 1; at < shuffled_.size(); ++at) {
        std::swap(shuffled_[at], shuffled_[(*worker_.random)() % (at + 1)]);
      }
    }
    return shuffled_[place % shuffled_blocks];
  }

  [[nodiscard]] Dim3 block_index(std::uint64_t cluster, unsigned rank) const {
    auto index = findings::position_in(cluster_counts_, cluster);
    if (volume(cluster_size_) > 1) {
      const auto inside = findings::position_in(cluster_size_, rank);
      for (std::size_t axis = 0; axis < index.size(); ++axis) {
        index[axis] = index[axis] * cluster_size_[axis] + inside[axis];
      }
    }
    return index;
  }

  [[nodiscard]] std::uint64_t block_number(const Dim3& index) const {
    const auto& size = grid_.launch.grid;
    return (std::uint64_t{index[2]} * size[1] + index[1]) * size[0] + index[0];
  }

  // `cluster` is new, or has ended and keeps its memory.
  void start(Cluster& cluster) {
    assert(has_ended(&cluster) && cluster.copies.empty());
    const auto number = next_cluster_number();
    cluster.blocks.resize(volume(cluster_size_));
    cluster.has_barrier_arrivals = false;
    cluster.started_copies = 0;
    cluster.phases.clear();
    for (unsigned rank = 0; rank < cluster.blocks.size(); ++rank) {
      auto& block = cluster.blocks[rank];
      block.cluster = &cluster;
      block.rank = rank;
      block.index = block_index(number, rank);
      block.number = block_number(block.index);
    }
    for (auto* listener : worker_.listeners.all()) {
      listener->on_cluster_begin(cluster);
    }
    for (auto& block : cluster.blocks) {
      start(block);
    }
  }

  void start(ThreadBlock& block) {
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
  bool retire_ended_clusters() {
    const auto first_retired = spare_.size();
    std::ranges::copy_if(resident_, std::back_inserter(spare_), has_ended);
    if (std::erase_if(resident_, has_ended) == 0) {
      return false;
    }
    time_slice_ = long_time_slice;
    const bool starts_blocks_in_order = !worker_.random && worker_.order != RunOrder::opposite;
    if (starts_blocks_in_order) {
      worker_.ended_blocks = first_unfinished_block();
    }
    for (auto* cluster : std::span(spare_).subspan(first_retired)) {
      end(*cluster);
    }
    return true;
  }

  [[nodiscard]] std::uint64_t first_unfinished_block() const {
    if (!resident_.empty()) {
      return resident_.front()->blocks.front().number;
    }
    return started_ == clusters_ ? volume(grid_.launch.grid)
                                 : block_number(block_index(started_, 0));
  }

  void end(Cluster& cluster) const {
    check_unexpected_copies(cluster);
    land_remaining_copies(cluster);
    for (auto* listener : worker_.listeners.all()) {
      listener->on_cluster_end(cluster);
    }
    for (auto& block : cluster.blocks) {
      for (auto* listener : worker_.listeners.all()) {
        listener->on_block_end(block);
      }
    }
  }

  // Lets each warp run until it has used up its time slice or waits for one that has.
  void run_cluster(Cluster& cluster) {
    if (spins(cluster)) {
      return;
    }
    give_time_slices(cluster);
    const auto rotation = worker_.random ? (*worker_.random)() : 0;
    const auto blocks = static_cast<unsigned>(cluster.blocks.size());
    for (bool has_changed = true; has_changed;) {
      has_changed = false;
      for (unsigned turn = 0; turn < blocks; ++turn) {
        has_changed |= run_warps(cluster.blocks[in_turn(turn, blocks, rotation)], rotation);
      }
      has_changed = has_changed || land_awaited_copies(cluster);
    }
    if (!has_ended(&cluster)) {
      if (std::ranges::none_of(cluster.blocks, has_runnable_warp)) {
        note_round_of_waits(cluster);
      }
      time_out_waits(cluster);
      watch_for_deadlock(cluster);
    }
  }

  // Returns whether any could run.
  bool run_warps(ThreadBlock& block, std::uint64_t rotation) const {
    bool any_ran = false;
    for (unsigned turn = 0; turn < warps_; ++turn) {
      auto& warp = block.warps[in_turn(turn, warps_, rotation)];
      if (!warp.preempted && can_run(warp)) {
        run_in_context(warp);
        any_ran = true;
      }
    }
    return any_ran;
  }

  void give_time_slices(Cluster& cluster) const {
    // The oldest warp gets as long a slice as all others together, so that a runaway loop reaches
    // the limit in one warp and not in each of them.
    bool is_oldest = &cluster == resident_.front() && stalled_rounds_ > patient_rounds && !polled_;
    const auto all_warps =
        static_cast<std::int64_t>(resident_.size() * cluster.blocks.size() * warps_);
    for (auto& block : cluster.blocks) {
      for (auto& warp : block.warps) {
        warp.time_slice = time_slice_ * (is_oldest ? all_warps : 1);
        warp.preempted = false;
        is_oldest = is_oldest && !can_run(warp);
      }
    }
  }

  // Of `count` warps or blocks. A random `rotation` gives the first, and one of its bits the
  // direction.
  [[nodiscard]] std::size_t in_turn(unsigned turn, unsigned count, std::uint64_t rotation) const {
    if (worker_.order == RunOrder::opposite) {
      return count - 1 - turn;
    }
    if (rotation == 0) {
      return turn;
    }
    if ((rotation & 64) != 0) {
      return (rotation + turn) % count;
    }
    return (rotation + count - turn) % count;
  }

  void watch_for_deadlock(Cluster& cluster) const {
    if (std::ranges::none_of(cluster.blocks, has_runnable_warp)) {
      stop_deadlock(blocks_of(std::array{&cluster}), false);
    }
    for (auto& block : cluster.blocks) {
      if (has_runnable_warp(block)) {
        watch_for_cycles(block);
      }
    }
  }

  void watch_for_cycles(ThreadBlock& block) const {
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
  Dim3 cluster_size_;
  Dim3 cluster_counts_;
  std::uint64_t clusters_;
  std::size_t capacity_;  // in clusters, like the next
  std::uint64_t started_ = 0;
  std::uint64_t stalled_rounds_ = 0;  // since a block last ended, like the next two
  std::uint64_t stalled_polls_ = 0;
  std::uint64_t polls_at_pause_ = 0;
  bool may_pause_ = false;
  bool pauses_ = false;  // after this round
  std::int64_t time_slice_ = long_time_slice;
  bool polled_ = false;  // in the last round
  std::deque<Cluster> storage_;
  std::vector<Cluster*> resident_;  // oldest first
  std::vector<Cluster*> spare_;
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
