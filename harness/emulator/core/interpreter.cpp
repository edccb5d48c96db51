// Runs the groups of one warp: the deepest call first, and within it the lowest op.
#include "emulator/core/execution.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

bool is_ready(const LaneGroup& group) { return group.state == LaneGroup::State::ready; }

bool runs_before(const LaneGroup& a, const LaneGroup& b) {
  if (a.yielded != b.yielded) {
    return b.yielded;
  }
  if (a.activation->depth != b.activation->depth) {
    return a.activation->depth > b.activation->depth;
  }
  return a.activation == b.activation && a.pc < b.pc;
}

// The group to run, and the op at which it would catch up with another.
struct Choice {
  LaneGroup group;
  const MicroOp* next_other = nullptr;
};

std::optional<Choice> take_next_group(std::vector<LaneGroup>& groups) {
  const LaneGroup* best = nullptr;
  for (const auto& group : groups) {
    best = is_ready(group) && (best == nullptr || runs_before(group, *best)) ? &group : best;
  }
  if (best == nullptr) {
    return std::nullopt;
  }
  Choice choice{*best, best->activation->code->ops.data() + best->activation->code->ops.size()};
  auto& [chosen, next_other] = choice;
  auto kept = groups.begin();
  for (auto& group : groups) {
    const bool comparable = is_ready(group) && group.activation == chosen.activation;
    if (comparable && group.pc == chosen.pc) {
      chosen.lanes |= group.lanes;
      continue;
    }
    if (comparable && group.pc > chosen.pc) {
      next_other = std::min(next_other, group.pc);
    }
    group.yielded = group.yielded && !chosen.yielded;  // once all have yielded, start afresh
    *kept++ = group;
  }
  groups.erase(kept, groups.end());
  chosen.yielded = false;
  return choice;
}

void add_group(Warp& warp, const LaneGroup& like, const MicroOp* op, Mask lanes) {
  if (lanes != 0) {
    warp.groups.push_back({like.activation, op, lanes});
  }
}

void count_loop(Warp& warp, const MicroOp* op, Mask lanes) {
  if (++warp.loops > warp.grid->machine.settings.loop_limit) {
    warp.pc = op;
    stop_runaway(warp, first_lane(lanes));
  }
  --warp.turn;
}

void jump(Warp& warp, const LaneGroup& group, std::uint32_t target) {
  const auto* destination = &group.activation->code->ops[target];
  add_group(warp, group, destination, group.lanes);
  if (destination > group.pc) {
    return;
  }
  if (should_yield(warp)) {
    // Other lanes of the warp go first: one of them may hold the lock that these wait for.
    warp.groups.back().yielded = true;
    warp.idle_polls = 0;
    warp.interrupted = warp.interrupted || warp.turn <= 1 ||
                       std::ranges::none_of(warp.groups, [](const LaneGroup& other) {
                         return is_ready(other) && !other.yielded;
                       });
  }
  count_loop(warp, group.pc, group.lanes);
}

void jump_indexed(Warp& warp, LaneGroup group) {
  const auto& table = group.activation->code->jump_tables[group.pc->target];
  const auto* frame = group.activation->frame();
  for (Mask pending = group.lanes; pending != 0; pending &= ~group.lanes) {
    const auto index = read_lane<Word>(frame, table.index, first_lane(pending));
    if (index >= table.targets.size()) {
      stop_launch(warp, Fault::illegal_instruction, "out-of-bounds",
                  {.cause = "jump-table",
                   .message = fmt::format("{} takes entry {} of a jump table of {}",
                                          describe_thread(warp, first_lane(pending)), index,
                                          table.targets.size())});
    }
    group.lanes = lanes_holding(frame, table.index, pending, index);
    jump(warp, group, table.targets[index]);
  }
}

// For the ops that move lanes to other groups. The guard holds in all of the group's lanes.
void transfer(Warp& warp, const LaneGroup& group) {
  warp.pc = group.pc;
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
      wait_at_collective(warp, group);
      break;
  }
}

void run_group(Warp& warp, const LaneGroup& group, const MicroOp* const next_other) {
  warp.activation = group.activation;
  Word* const frame = group.activation->frame();
  const MicroOp* const ops = group.activation->code->ops.data();
  const Mask lanes = group.lanes;
  const MicroOp* op = group.pc;
  StatusFlags status = 0;
  Mask moving = 0;
  while (op < next_other) {
    const Mask mask = lanes & (frame[op->guard] ^ op->guard_flip);
    if (mask == 0) {
      ++op;
      continue;
    }
    status |= op->status;
    if (op->flow == Flow::compute) [[likely]] {
      op->operation.run(op->operation, frame, mask);
      ++op;
      continue;
    }
    warp.pc = op;
    if (op->flow == Flow::act) {
      op->action(warp, frame, mask);
      ++op;
      if (warp.interrupted) {
        break;
      }
    } else if (op->flow == Flow::branch && mask == lanes && !should_yield(warp)) {
      if (ops + op->target <= op) {
        count_loop(warp, op, lanes);
      }
      op = ops + op->target;
    } else if (op->flow == Flow::collective &&
               run_collective_alone(warp, {group.activation, op, mask})) {
      ++op;
    } else {
      moving = mask;
      break;
    }
  }
  warp.grid->status |= status;
  add_group(warp, group, moving == 0 ? op : op + 1, lanes & ~moving);
  if (moving != 0) {
    transfer(warp, {group.activation, op, moving});
  }
}

}  // namespace

void run_warp(Warp& warp) {
  for (warp.interrupted = false; !warp.interrupted;) {
    const auto choice = take_next_group(warp.groups);
    if (!choice) {
      return;
    }
    run_group(warp, choice->group, choice->next_other);
  }
}

}  // namespace twinptx::emulator
