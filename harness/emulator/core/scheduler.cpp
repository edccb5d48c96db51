// Decides which blocks are resident and whose turn it is.
//
// One block runs to its end before the next starts, which keeps memory small. More become resident
// only while the present ones seem to wait for something, up to what a large GPU would hold.
#include <numeric>

#include "emulator/core/execution.h"
#include "emulator/core/faults.h"
#include "support/error.h"
#include "support/hash.h"

namespace twinptx::emulator {
namespace {

// An H100 has 132 multiprocessors, each for 32 blocks or 64 warps.
constexpr std::size_t most_resident_blocks = 132 * 32;
constexpr std::size_t most_resident_warps = 132 * 64;
// A seed permutes blocks only within runs of this many, which all fit at once: a look-back scan
// counts on earlier blocks having started.
constexpr std::uint64_t shuffled_blocks = 256;

// The backward branches that a warp takes before it lets others run.
constexpr std::int64_t loops_per_turn = 1 << 14;
constexpr std::int64_t loops_per_short_turn = 8;

// A look at a flag while memory stays the same counts as this many rounds of a loop.
constexpr std::uint64_t idle_poll_weight = 10;

std::uint64_t volume(const Dim3& size) { return std::uint64_t{size[0]} * size[1] * size[2]; }

bool can_run(const Warp& warp) {
  return std::ranges::find(warp.groups, LaneGroup::State::ready, &LaneGroup::state) !=
         warp.groups.end();
}

class Scheduler {
 public:
  explicit Scheduler(Grid& grid)
      : grid_(grid),
        threads_(static_cast<unsigned>(volume(grid.launch.block))),
        warps_((threads_ + warp_size - 1) / warp_size),
        blocks_(volume(grid.launch.grid)),
        capacity_(grid.launch.cooperative
                      ? blocks_
                      : std::min(most_resident_blocks, most_resident_warps / warps_)) {
    for (unsigned thread = 0; thread < warps_ * warp_size; ++thread) {
      const auto index = position_in(grid.launch.block, thread);
      for (std::size_t axis = 0; axis < index.size(); ++axis) {
        grid.thread_indices[axis].push_back(index[axis]);
      }
    }
  }

  void run() {
    const std::size_t usual = grid_.random ? 4 : 1;
    for (admit(grid_.launch.cooperative ? capacity_ : usual); !resident_.empty(); admit(usual)) {
      const auto progress = grid_.progress;
      const auto polls = grid_.polls;
      const auto count = resident_.size();
      for (auto* block : resident_) {
        take_turn(*block);
      }
      std::erase_if(resident_, [&](ThreadBlock* block) { return retire(*block); });
      if (!grid_.random) {
        grid_.order.ended_blocks = resident_.empty() ? started_ : resident_.front()->number;
      }
      stalled_rounds_ = resident_.size() == count ? stalled_rounds_ + 1 : 0;
      polled_ = grid_.polls != polls;
      const bool idle = grid_.progress == progress;
      const auto weight = (grid_.polls - polls) * (idle ? idle_poll_weight : 1);
      stalled_polls_ = stalled_rounds_ > 0 ? stalled_polls_ + weight : 0;
      if (stalled_rounds_ > 0) {
        relieve(idle);
      }
    }
  }

 private:
  // No block has ended in this round.
  void relieve(bool idle) {
    const auto count = resident_.size();
    const bool stuck = std::ranges::all_of(resident_, [&](const ThreadBlock* block) {
      return block->idle.repeats_in(grid_.progress);
    });
    // With no flag to wait for, the blocks to come are most likely stuck too.
    turn_ = stuck && grid_.polls == 0 ? loops_per_short_turn : turn_;
    if (stuck || (idle && polled_) || (stalled_rounds_ % 16 == 0 && (polled_ || count < 8))) {
      admit(2 * count);
    }
    if (stuck && resident_.size() == count) {
      stop_deadlock(resident_, started_ < blocks_);
    }
    // Waits that count their rounds never repeat a state, and their turns are short.
    if (stalled_polls_ > grid_.machine.settings.loop_limit) {
      auto& warp = *std::ranges::find_if(resident_.front()->warps, can_run);
      stop_runaway(warp, first_lane(warp.live));
    }
  }

  std::uint64_t next_block_number() {
    const auto place = started_++;
    if (!grid_.random) {
      return place;
    }
    if (place % shuffled_blocks == 0) {
      shuffled_.resize(std::min(shuffled_blocks, blocks_ - place));
      std::iota(shuffled_.begin(), shuffled_.end(), place);
      for (std::size_t at = 1; at < shuffled_.size(); ++at) {
        std::swap(shuffled_[at], shuffled_[(*grid_.random)() % (at + 1)]);
      }
    }
    return shuffled_[place % shuffled_blocks];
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

  void start(ThreadBlock& block) {
    block.number = next_block_number();
    block.index = position_in(grid_.launch.grid, block.number);
    block.warps.resize(warps_);
    block.live_warps = all_lanes >> (32 - warps_);
    block.barriers = {};
    block.idle = block.endless_loop = {};
    block.loops_when_watched = 0;
    for (auto& buffer : block.shared) {
      std::memset(buffer->data, 0, buffer->bytes);
      if (grid_.machine.settings.check_uninitialized) {
        buffer->written.forget(buffer->bytes);
      }
    }
    for (unsigned index = 0; index < warps_; ++index) {
      auto& warp = block.warps[index];
      warp.block = &block;
      warp.grid = &grid_;
      warp.index = index;
      warp.live = all_lanes >> (warp_size - std::min(warp_size, threads_ - index * warp_size));
      start_kernel(warp);
    }
  }

  bool retire(ThreadBlock& block) {
    if (block.live_warps == 0) {
      end_block_order(block);
      spare_.push_back(&block);
      turn_ = loops_per_turn;
    }
    return block.live_warps == 0;
  }

  // Lets each warp run until it has used up its turn or waits for one that has.
  void take_turn(ThreadBlock& block) {
    if (block.idle.repeats_in(grid_.progress)) {
      return;
    }
    // The oldest warp gets as long a turn as all others together, so that a runaway loop reaches
    // the limit in one warp and not in each of them.
    bool leads = &block == resident_.front() && stalled_rounds_ > 16 && !polled_;
    for (auto& warp : block.warps) {
      warp.turn = turn_ * static_cast<std::int64_t>(leads ? resident_.size() * warps_ : 1);
      warp.interrupted = false;
      leads = leads && !can_run(warp);
    }
    const auto first = grid_.random ? (*grid_.random)() : 0;
    for (bool ran = true; ran;) {
      ran = false;
      for (unsigned at = 0; at < warps_; ++at) {
        auto& warp =
            block.warps[first == 0 ? at : (first + (first & 64 ? at : warps_ - at)) % warps_];
        if (!warp.interrupted && can_run(warp)) {
          run_in_context(warp);
          ran = true;
        }
      }
    }
    if (block.live_warps != 0) {
      watch_for_deadlock(block);
    }
  }

  void watch_for_deadlock(ThreadBlock& block) const {
    if (std::ranges::none_of(block.warps, can_run)) {
      stop_deadlock(std::array{&block}, false);
    }
    std::uint64_t loops = 0;
    for (const auto& warp : block.warps) {
      loops += warp.loops;
    }
    // Sampling costs little beside this many loops, and much beside one short turn.
    const bool ran_long = loops - block.loops_when_watched >= loops_per_turn / 2;
    block.idle.sample(block, grid_.progress, ran_long ? 0 : 7);
    if (ran_long) {
      block.loops_when_watched = loops;
      block.endless_loop.sample(block, block.branch_inputs, 0);
      if (block.endless_loop.repeats) {
        stop_endless_loop(block);
      }
    }
  }

  void run_in_context(Warp& warp) const {
    try {
      run_warp(warp);
    } catch (const Error& error) {
      const auto& [file, line] = *warp.pc->site->location;
      throw Error("{}in kernel {}: {}", line == 0 ? "" : fmt::format("{}:{}: ", file, line),
                  grid_.kernel.info.name, error.what())
          .hint(error.hint());
    }
  }

  Grid& grid_;
  unsigned threads_;
  unsigned warps_;
  std::uint64_t blocks_;
  std::size_t capacity_;
  std::uint64_t started_ = 0;
  std::uint64_t stalled_rounds_ = 0;
  std::uint64_t stalled_polls_ = 0;
  std::int64_t turn_ = loops_per_turn;
  bool polled_ = false;  // in the last round
  std::deque<ThreadBlock> storage_;
  std::vector<ThreadBlock*> resident_;
  std::vector<ThreadBlock*> spare_;
  std::vector<std::uint64_t> shuffled_;
};

// cooperative_groups finds its grid barrier in a workspace that the driver provides.
Address grid_workspace(Machine& machine) {
  if (machine.grid_workspace == nullptr) {
    machine.grid_workspace =
        &machine.memory.add_variable("grid workspace", 8, MemoryKind::variable);
  }
  std::memset(machine.grid_workspace->data, 0, machine.grid_workspace->bytes);
  return machine.grid_workspace->address;
}

}  // namespace

LaunchResult run_grid(Machine& machine, const Launch& launch) {
  auto& kernel = machine.program.kernel(launch.kernel);
  if (volume(launch.block) == 0 || volume(launch.block) > 1024) {
    throw Error("kernel {} cannot run in blocks of {} threads", kernel.info.name,
                volume(launch.block));
  }
  Grid grid{machine, launch, kernel, machine.program.code_of(*kernel.function)};
  grid.parameters.address = parameter_window;
  grid.parameters.bytes = kernel.info.parameter_bytes;
  grid.parameters.read_only = true;
  grid.parameters.own_zeros();
  std::copy_n(launch.parameters.begin(), std::min(launch.parameters.size(), grid.parameters.bytes),
              grid.parameters.data);
  grid.workspace = launch.cooperative ? grid_workspace(machine) : 0;
  ++machine.launches;
  if (machine.settings.seed != 0) {
    grid.random.emplace(hash_combine(machine.settings.seed, machine.launches));
  }
  const auto work = machine.streams.begin(launch.stream);
  if (machine.settings.check_races) {
    machine.history.begin_launch({work, &kernel.info, launch.grid, launch.block});
  }
  LaunchResult result;
  try {
    Scheduler(grid).run();
  } catch (const Stop& stop) {
    result.fault = stop.fault;
  }
  result.approximations = machine.program.approximations(grid.status);
  result.approximate = !result.approximations.empty();
  result.contracted = (grid.status & status_contracted) != 0;
  return result;
}

}  // namespace twinptx::emulator
