// Runs the groups of one warp: the deepest call first, and within it the lowest step.
#include "emulator/execution.h"
#include "emulator/faults.h"

namespace twinptx::emulator {
namespace {

bool is_ready(const Group& group) { return group.state == Group::State::ready; }

bool runs_before(const Group& a, const Group& b) {
  if (a.yielded != b.yielded) {
    return b.yielded;
  }
  if (a.activation->depth != b.activation->depth) {
    return a.activation->depth > b.activation->depth;
  }
  return a.activation == b.activation && a.step < b.step;
}

// The group to run, and the step at which it would catch up with another.
struct Choice {
  Group group;
  const Step* next_other = nullptr;
};

std::optional<Choice> take_next_group(std::vector<Group>& groups) {
  const Group* best = nullptr;
  for (const auto& group : groups) {
    best = is_ready(group) && (best == nullptr || runs_before(group, *best)) ? &group : best;
  }
  if (best == nullptr) {
    return std::nullopt;
  }
  Choice choice{*best, best->activation->code->steps.data() + best->activation->code->steps.size()};
  auto& [chosen, next_other] = choice;
  auto kept = groups.begin();
  for (auto& group : groups) {
    const bool comparable = is_ready(group) && group.activation == chosen.activation;
    if (comparable && group.step == chosen.step) {
      chosen.lanes |= group.lanes;
      continue;
    }
    if (comparable && group.step > chosen.step) {
      next_other = std::min(next_other, group.step);
    }
    group.yielded = group.yielded && !chosen.yielded;  // once all have yielded, start afresh
    *kept++ = group;
  }
  groups.erase(kept, groups.end());
  chosen.yielded = false;
  return choice;
}

void add_group(Warp& warp, const Group& like, const Step* step, Mask lanes) {
  if (lanes != 0) {
    warp.groups.push_back({like.activation, step, lanes});
  }
}

void count_loop(Warp& warp, const Step* step, Mask lanes) {
  if (++warp.loops > warp.grid->machine.settings.loop_limit) {
    warp.step = step;
    stop_runaway(warp, first_lane(lanes));
  }
  --warp.turn;
}

void jump(Warp& warp, const Group& group, std::uint32_t target) {
  const auto* destination = &group.activation->code->steps[target];
  add_group(warp, group, destination, group.lanes);
  if (destination > group.step) {
    return;
  }
  if (should_yield(warp)) {
    // Other lanes of the warp go first: one of them may hold the lock that these wait for.
    warp.groups.back().yielded = true;
    warp.idle_polls = 0;
    warp.interrupted = warp.interrupted || warp.turn <= 1 ||
                       std::ranges::none_of(warp.groups, [](const Group& other) {
                         return is_ready(other) && !other.yielded;
                       });
  }
  count_loop(warp, group.step, group.lanes);
}

void jump_indexed(Warp& warp, Group group) {
  const auto& table = group.activation->code->jump_tables[group.step->target];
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

// For the steps that move lanes to other groups. The guard holds in all of the group's lanes.
void transfer(Warp& warp, const Group& group) {
  warp.step = group.step;
  switch (group.step->flow) {
    case Flow::branch:
      jump(warp, group, group.step->target);
      break;
    case Flow::branch_indexed:
      jump_indexed(warp, group);
      break;
    case Flow::call:
      count_loop(warp, group.step, group.lanes);
      call_function(warp, group);
      break;
    case Flow::leave:
      leave_function(warp, group);
      break;
    case Flow::exit:
      exit_threads(warp, group);
      break;
    default:
      join_meeting(warp, group);
      break;
  }
}

void run_group(Warp& warp, const Group& group, const Step* const next_other) {
  warp.activation = group.activation;
  Word* const frame = group.activation->frame();
  const Step* const steps = group.activation->code->steps.data();
  const Mask lanes = group.lanes;
  const Step* step = group.step;
  Marks marks = 0;
  Mask moving = 0;
  while (step < next_other) {
    const Mask mask = lanes & (frame[step->guard] ^ step->guard_flip);
    if (mask == 0) {
      ++step;
      continue;
    }
    marks |= step->marks;
    if (step->flow == Flow::compute) [[likely]] {
      step->operation.run(step->operation, frame, mask);
      ++step;
      continue;
    }
    warp.step = step;
    if (step->flow == Flow::act) {
      step->action(warp, frame, mask);
      ++step;
      if (warp.interrupted) {
        break;
      }
    } else if (step->flow == Flow::branch && mask == lanes && !should_yield(warp)) {
      if (steps + step->target <= step) {
        count_loop(warp, step, lanes);
      }
      step = steps + step->target;
    } else if (step->flow == Flow::meet && meet_alone(warp, {group.activation, step, mask})) {
      ++step;
    } else {
      moving = mask;
      break;
    }
  }
  warp.grid->marks |= marks;
  add_group(warp, group, moving == 0 ? step : step + 1, lanes & ~moving);
  if (moving != 0) {
    transfer(warp, {group.activation, step, moving});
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
