#include "emulator/core/interpreter.h"

#include <algorithm>
#include <cassert>

#include "emulator/core/calls.h"
#include "emulator/core/collectives.h"
#include "emulator/core/convergence.h"
#include "emulator/core/deadlock.h"
#include "emulator/core/faults.h"
#include "emulator/core/suspension.h"

namespace twinptx::emulator {
namespace {

// The deepest call first, and within it the lowest program counter.
bool runs_before(const LaneGroup& a, const LaneGroup& b) {
  if (a.yielded != b.yielded) {
    return b.yielded;
  }
  if (a.activation->depth != b.activation->depth) {
    return a.activation->depth > b.activation->depth;
  }
  return a.activation == b.activation && a.pc < b.pc;
}

// Null if none is ready.
const LaneGroup* best_group(const std::vector<LaneGroup>& groups) {
  const LaneGroup* best = nullptr;
  for (const auto& group : groups) {
    if (group.is_ready() && (best == nullptr || runs_before(group, *best))) {
      best = &group;
    }
  }
  return best;
}

// Takes `chosen` out of the groups, and merges into it all that stand at the same place. Returns
// the micro-op at which it would catch up with another, or else the end of its code.
const MicroOp* take_and_reconverge(std::vector<LaneGroup>& groups, LaneGroup& chosen) {
  const auto* reconvergence = std::to_address(chosen.activation->code->ops.end());
  const bool joins_anywhere = !chosen.activation->code->has_convergence_barriers;
  const Mask own_lanes = chosen.lanes;
  auto kept = groups.begin();
  for (auto& group : groups) {
    const bool comparable =
        joins_anywhere && group.is_ready() && group.activation == chosen.activation;
    const bool has_joined = group.is_ready() && (group.lanes & chosen.companions) != 0;
    if (group.lanes == own_lanes || ((comparable || has_joined) && group.pc == chosen.pc)) {
      chosen.lanes |= group.lanes;
      continue;
    }
    if (comparable && group.pc > chosen.pc) {
      reconvergence = std::min(reconvergence, group.pc);
    }
    if (chosen.yielded) {
      group.yielded = false;  // all have yielded, so they start afresh
    }
    *kept++ = group;
  }
  groups.erase(kept, groups.end());
  chosen.yielded = false;
  return reconvergence;
}

bool time_slice_is_over(const Warp& warp) { return warp.time_slice <= 1; }

bool should_yield(const Warp& warp) { return time_slice_is_over(warp) || warp.idle_polls >= 2; }

// For a backward branch or a call.
void count_loop(Warp& warp, const MicroOp* pc, Mask lanes) {
  if (++warp.loops > warp.grid->settings.loop_limit) {
    warp.pc = pc;
    stop_runaway(warp, first_lane(lanes));
  }
  --warp.time_slice;
}

// Other lanes of the warp go first: one of them may hold the lock that these wait for.
void yield(Warp& warp, LaneGroup& group) {
  group.yielded = true;
  warp.idle_polls = 0;
  const bool all_have_yielded = std::ranges::none_of(
      warp.groups, [](const LaneGroup& other) { return other.is_ready() && !other.yielded; });
  if (all_have_yielded || time_slice_is_over(warp)) {
    warp.preempted = true;
  }
}

void jump(Warp& warp, const LaneGroup& group, std::uint32_t target) {
  const auto* destination = &group.activation->code->ops[target];
  warp.groups.push_back({group.activation, destination, group.lanes});
  if (destination > group.pc) {
    return;
  }
  if (should_yield(warp)) {
    yield(warp, warp.groups.back());
  }
  count_loop(warp, group.pc, group.lanes);
}

[[gnu::noinline]] void jump_indexed(Warp& warp, const LaneGroup& group) {
  const auto& table = group.activation->code->jump_tables[group.pc->target];
  for (Mask pending = group.lanes; pending != 0;) {
    const auto lane = first_lane(pending);
    const auto index = read_lane<Word>(group.frame(), table.index, lane);
    if (index >= table.targets.size()) {
      stop_launch(warp, Fault::illegal_instruction,
                  {.rule = Rule::out_of_bounds,
                   .cause = Cause::jump_table,
                   .values = findings::InvalidJumpIndex{thread_of(warp, lane), index,
                                                        table.targets.size()}});
    }
    const auto lanes = lanes_holding(group.frame(), table.index, pending, index);
    jump(warp, {group.activation, group.pc, lanes}, table.targets[index]);
    pending &= ~lanes;
  }
}

// For the micro-ops that move lanes to other groups. The guard holds in all of the group's lanes.
void transfer_control(Warp& warp, const LaneGroup& group) {
  switch (group.pc->flow) {
    case Flow::branch:
      jump(warp, group, group.pc->target);
      break;
    case Flow::branch_indexed:
      jump_indexed(warp, group);
      break;
    case Flow::call:
      count_loop(warp, group.pc, group.lanes);
      call_function(warp, group);
      break;
    case Flow::leave:
      leave_function(warp, group);
      break;
    case Flow::exit:
      exit_threads(warp, group);
      break;
    default:
      assert(group.pc->flow == Flow::collective);
      wait_at_collective(warp, group);
      break;
  }
}

// Whether the lanes that do not take this jump wait for those that do.
bool lets_jump_go_first(const Warp& warp, const MicroOp& op) {
  return warp.worker->order == RunOrder::other_branch && op.flow == Flow::branch &&
         !op.site->in_library;
}

// `leaving` are those of the group's lanes for which its micro-op transfers control.
void end_turn(Warp& warp, const LaneGroup& group, Mask leaving) {
  if (leaving == 0) {
    warp.groups.push_back(group);
    return;
  }
  if (leaving != group.lanes) {
    warp.groups.push_back({group.activation, group.pc + 1, group.lanes & ~leaving});
    warp.groups.back().yielded = lets_jump_go_first(warp, *group.pc);
  }
  transfer_control(warp, {group.activation, group.pc, leaving});
}

[[gnu::noinline]] void announce_step(Warp& warp, const MicroOp& op, Mask lanes) {
  for (auto* listener : warp.worker->listeners.of_accesses()) {
    listener->on_step(warp, op, lanes);
  }
}

// The warp's other lanes may run meanwhile.
[[gnu::noinline]] void suspend_group(Warp& warp, LaneGroup group) {
  group.state = LaneGroup::State::suspended;
  group.suspension = std::exchange(warp.suspension, Suspension::none);
  warp.groups.push_back(group);
  warp.preempted = false;
}

// The inner loop of the emulator. It runs for as long as the group's lanes stay together.
template <bool is_traced>
[[gnu::noinline]] void run_group(Warp& warp, const LaneGroup& group,
                                 const MicroOp* const reconvergence) {
  warp.activation = group.activation;
  Word* const frame = group.frame();
  const MicroOp* const ops = group.activation->code->ops.data();
  const Mask lanes = group.lanes;
  const MicroOp* pc = group.pc;
  StatusFlags status = 0;
  Mask leaving = 0;
  while (pc < reconvergence) {
    if constexpr (is_traced) {
      announce_step(warp, *pc, lanes);
    }
    const Mask mask = lanes & (frame[pc->guard] ^ pc->guard_flip);
    if (mask == 0) {
      ++pc;
      continue;
    }
    status |= pc->status;
    if (pc->flow == Flow::compute) [[likely]] {
      pc->operation.run(pc->operation, frame, mask);
      ++pc;
      continue;
    }
    warp.pc = pc;
    if (pc->flow == Flow::act) {
      pc->action(warp, frame, mask);
      ++pc;
      if (warp.preempted) {
        break;
      }
      if (!is_traced && warp.is_traced) [[unlikely]] {
        warp.worker->status |= status;
        run_group<true>(warp, {group.activation, pc, lanes}, reconvergence);
        return;
      }
    } else if (pc->flow == Flow::branch && mask == lanes && !should_yield(warp)) {
      if (ops + pc->target <= pc) {
        count_loop(warp, pc, lanes);
      }
      pc = ops + pc->target;
    } else if (pc->flow == Flow::collective &&
               run_collective_alone(warp, {group.activation, pc, mask})) {
      ++pc;
    } else {
      leaving = mask;
      break;
    }
  }
  warp.worker->status |= status;
  if (warp.suspension != Suspension::none) [[unlikely]] {
    suspend_group(warp, {group.activation, pc - 1, lanes});
    return;
  }
  end_turn(warp, {group.activation, pc, lanes}, leaving);
}

}  // namespace

void run_warp(Warp& warp) {
  while (!warp.preempted) {
    const auto* best = best_group(warp.groups);
    if (best == nullptr && !has_suspended_lanes(warp) && release_last_converging(warp)) {
      continue;
    }
    if (best == nullptr) {
      return;
    }
    auto group = *best;
    const auto* reconvergence = take_and_reconverge(warp.groups, group);
    if (warp.is_traced) [[unlikely]] {
      run_group<true>(warp, group, reconvergence);
    } else {
      run_group<false>(warp, group, reconvergence);
    }
  }
}

}  // namespace twinptx::emulator
