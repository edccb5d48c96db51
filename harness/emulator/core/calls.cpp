// Activations and the stack: calls, returns, and the start and end of threads.
#include "emulator/core/execution.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

std::vector<std::unique_ptr<Activation>>& spares_of(Grid& grid, const Code& code) {
  grid.spare_activations.resize(std::max(grid.spare_activations.size(), code.number + 1));
  return grid.spare_activations[code.number];
}

// A spare frame still holds its constants.
Activation& add_activation(Warp& warp, const Code& code) {
  auto& spares = spares_of(*warp.grid, code);
  if (spares.empty()) {
    auto& fresh = *spares.emplace_back(std::make_unique<Activation>());
    fresh.code = &code;
    fresh.lines.resize(code.initial_frame.size() * sizeof(Word) / sizeof(Activation::Line));
    std::memcpy(fresh.lines.data(), code.initial_frame.data(),
                code.initial_frame.size() * sizeof(Word));
  }
  warp.activations.push_back(std::move(spares.back()));
  spares.pop_back();
  return *warp.activations.back();
}

void remove_lanes(Warp& warp, Activation& activation, Mask lanes) {
  activation.lanes &= ~lanes;
  if (activation.lanes == 0 && activation.caller != nullptr) {
    auto owner = std::prev(warp.activations.end());
    while (owner->get() != &activation) {
      --owner;
    }
    spares_of(*warp.grid, *activation.code).push_back(std::move(*owner));
    warp.activations.erase(owner);
  }
}

struct Variables {
  const std::vector<LocalVariable>& list;
  std::uint32_t base;
};

void copy_variables(Warp& warp, Mask lanes, Variables to, Variables from) {
  for (std::size_t at = 0; at < std::min(to.list.size(), from.list.size()); ++at) {
    const auto bytes = std::min(to.list[at].bytes, from.list[at].bytes);
    for_each_lane(lanes, [&](unsigned lane) {
      std::memcpy(warp.stack(lane) + to.base + to.list[at].offset,
                  warp.stack(lane) + from.base + from.list[at].offset, bytes);
    });
  }
}

void enter(Warp& warp, const LaneGroup& group, const Call& call, LoadedFunction& function) {
  const auto& code = warp.grid->machine.program.code_of(function);
  auto& caller = *group.activation;
  auto& callee = add_activation(warp, code);
  callee.caller = &caller;
  callee.call = group.pc;
  callee.lanes = group.lanes;
  callee.depth = caller.depth + 1;
  callee.register_bytes = caller.register_bytes + 16 + code.initial_frame.size() / 8;
  callee.local_base = static_cast<Word>(round_up(caller.local_end, code.local_alignment));
  extend_stack(warp, callee, callee.local_base + code.local_bytes, group.lanes);
  copy_variables(warp, group.lanes, {code.parameters, callee.local_base},
                 {call.arguments, caller.local_base});
  warp.groups.push_back({&callee, code.ops.data(), group.lanes});
}

}  // namespace

void extend_stack(Warp& warp, Activation& activation, std::uint64_t end, Mask lanes) {
  // Beyond this, offsets in a warp's stacks would not fit 32 bits.
  const auto limit =
      std::min<std::uint64_t>(warp.grid->machine.settings.stack_limit_bytes, 16 << 20);
  if (end + activation.register_bytes > limit) {
    stop_launch(
        warp, Fault::stack_overflow, "out-of-bounds",
        {.cause = "stack-overflow",
         .message = fmt::format("{} needs more than {} bytes of stack, {} calls deep",
                                describe_thread(warp, first_lane(lanes)), limit, activation.depth),
         .hint = "bound the recursion, or move large arrays to global memory"});
  }
  activation.local_end = static_cast<Word>(end);
  if (end > warp.stack_bytes) {
    const auto bytes = round_up(std::max<std::uint64_t>(end, 2ULL * warp.stack_bytes), 16);
    std::vector<std::byte> stacks(bytes * warp_size);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      std::copy_n(warp.stack(lane), warp.stack_bytes, &stacks[lane * bytes]);
    }
    warp.stacks = std::move(stacks);
    warp.stack_bytes = static_cast<Word>(bytes);
  }
}

void start_kernel(Warp& warp) {
  const auto& code = warp.grid->code;
  auto& kernel = warp.activations.empty() ? add_activation(warp, code) : *warp.activations.front();
  kernel.lanes = warp.live;
  warp.activation = &kernel;
  warp.pc = &code.ops.back();
  warp.loops = 0;
  warp.awaited = warp.bypassing = 0;
  extend_stack(warp, kernel, code.local_bytes, warp.live);
  warp.groups.push_back({&kernel, code.ops.data(), warp.live});
}

void call_function(Warp& warp, const LaneGroup& group) {
  const auto& call = group.activation->code->calls[group.pc->target];
  if (call.callee != nullptr) {
    enter(warp, group, call, *call.callee);
    return;
  }
  const auto* frame = group.activation->frame();
  for (Mask pending = group.lanes; pending != 0;) {
    const auto address = read_lane<Address>(frame, call.target, first_lane(pending));
    auto* function = warp.grid->machine.program.function_at(address);
    if (function == nullptr || function->declaration->is_kernel) {
      stop_launch(warp, Fault::illegal_instruction, "out-of-bounds",
                  {.cause = "bad-call",
                   .message = fmt::format("{} calls address {:#x}, where no device function starts",
                                          describe_thread(warp, first_lane(pending)), address),
                   .hint = "take function pointers, and build objects with virtual functions, in "
                           "device code"});
    }
    const auto lanes = lanes_holding(frame, call.target, pending, address);
    enter(warp, {group.activation, group.pc, lanes}, call, *function);
    pending &= ~lanes;
  }
}

void leave_function(Warp& warp, const LaneGroup& group) {
  auto& callee = *group.activation;
  if (callee.caller == nullptr) {
    exit_threads(warp, group);
    return;
  }
  const auto& call = callee.caller->code->calls[callee.call->target];
  copy_variables(warp, group.lanes, {call.results, callee.caller->local_base},
                 {callee.code->results, callee.local_base});
  warp.groups.push_back({callee.caller, callee.call + 1, group.lanes});
  remove_lanes(warp, callee, group.lanes);
}

void exit_threads(Warp& warp, const LaneGroup& group) {
  if (!warp.copies.empty()) {
    finish_async_copies(warp, group.lanes);
  }
  for (auto* activation = group.activation; activation != nullptr;) {
    remove_lanes(warp, *std::exchange(activation, activation->caller), group.lanes);
  }
  warp.live &= ~group.lanes;
  ++warp.grid->progress;
  if (warp.live != 0) {
    resolve_collectives(warp);
    return;
  }
  warp.block->live_warps &= ~lane_bit(warp.index);
  if (warp.block->live_warps != 0) {
    resolve_barriers(*warp.block);
  }
}

}  // namespace twinptx::emulator
