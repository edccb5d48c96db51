#include "emulator/core/calls.h"

#include <algorithm>
#include <cassert>

#include "emulator/core/async_copies.h"
#include "emulator/core/barriers.h"
#include "emulator/core/cluster_barrier.h"
#include "emulator/core/collectives.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

// Beyond this, offsets in a warp's stacks would not fit 32 bits.
constexpr std::uint64_t most_stack_bytes = 16 << 20;
// What a call counts towards the limit, besides its registers and variables.
constexpr std::uint64_t call_overhead_bytes = 16;
// A GPU leaves garbage there, and zeros would hide a lost initialisation.
constexpr std::byte stack_fill{0xfb};

std::unique_ptr<Activation> new_activation(Worker& worker, const Code& code) {
  // Before the code first runs, so that no access has to check.
  worker.patterns.resize(std::max(worker.patterns.size(), code.sites_end));
  auto activation = std::make_unique<Activation>();
  activation->code = &code;
  activation->registers.resize(code.initial_frame.size() / row_alignment_words);
  std::memcpy(activation->frame(), code.initial_frame.data(),
              code.initial_frame.size() * sizeof(Word));
  for (const auto& [slot, bank, offset] : code.bank_words) {
    Word value = 0;
    assert(offset + sizeof value <= worker.banks.at(bank).bytes);
    std::memcpy(&value, worker.banks[bank].data + offset, sizeof value);
    std::fill_n(activation->frame() + slot, warp_size, value);
  }
  return activation;
}

std::vector<std::unique_ptr<Activation>>& spares_of(Worker& worker, const Code& code) {
  if (code.number >= worker.spare_activations.size()) {
    worker.spare_activations.resize(code.number + 1);
  }
  return worker.spare_activations[code.number];
}

// A spare frame still holds its constants.
Activation& add_activation(Warp& warp, const Code& code) {
  auto& spares = spares_of(*warp.worker, code);
  if (spares.empty()) {
    spares.push_back(new_activation(*warp.worker, code));
  }
  warp.activations.push_back(std::move(spares.back()));
  spares.pop_back();
  write_shared_addresses(warp, *warp.activations.back());
  return *warp.activations.back();
}

// The kernel's own activation stays, for the block that takes this one's place.
void remove_lanes(Warp& warp, Activation& activation, Mask lanes) {
  activation.lanes &= ~lanes;
  if (activation.lanes != 0 || activation.caller == nullptr) {
    return;
  }
  auto owner = std::prev(warp.activations.end());
  while (owner->get() != &activation) {
    assert(owner != warp.activations.begin());
    --owner;
  }
  spares_of(*warp.worker, *activation.code).push_back(std::move(*owner));
  warp.activations.erase(owner);
}

// For a function that starts.
[[gnu::noinline]] void poison(Warp& warp, Activation& activation, std::uint8_t byte) {
  for (const auto& [first, words] : activation.code->register_slots) {
    std::memset(activation.frame() + first, byte, words * sizeof(Word));
  }
  for_each_lane(activation.lanes, [&](unsigned lane) {
    std::fill_n(warp.stack(lane) + activation.local_base, activation.code->local_bytes,
                std::byte{byte});
  });
}

struct StackVariables {
  const std::vector<LocalVariable>& list;
  std::uint32_t base;
};

// A call through a pointer may have the wrong signature, so the two need not match.
void copy_variables(Warp& warp, Mask lanes, StackVariables to, StackVariables from) {
  for (std::size_t at = 0; at < std::min(to.list.size(), from.list.size()); ++at) {
    const auto bytes = std::min(to.list[at].bytes, from.list[at].bytes);
    for_each_lane(lanes, [&](unsigned lane) {
      std::memcpy(warp.stack(lane) + to.base + to.list[at].offset,
                  warp.stack(lane) + from.base + from.list[at].offset, bytes);
    });
  }
}

void enter(Warp& warp, const LaneGroup& group, const Call& call, const DeviceFunction& function) {
  const auto& code = warp.grid->program.code_of(function, warp.grid->decoding);
  const auto register_bytes = code.initial_frame.size() * sizeof(Word) / warp_size;
  auto& caller = *group.activation;
  auto& callee = add_activation(warp, code);
  callee.caller = &caller;
  callee.call = group.pc;
  callee.lanes = group.lanes;
  callee.depth = caller.depth + 1;
  callee.register_bytes = caller.register_bytes + call_overhead_bytes + register_bytes;
  callee.local_base = static_cast<Word>(round_up(caller.local_end, code.local_alignment));
  extend_stack(warp, callee, callee.local_base + code.local_bytes, group.lanes);
  if (const auto byte = warp.worker->perturbation.poison) {
    poison(warp, callee, *byte);
  }
  copy_variables(warp, group.lanes, {code.parameters, callee.local_base},
                 {call.arguments, caller.local_base});
  warp.groups.push_back({&callee, code.ops.data(), group.lanes});
}

[[gnu::noinline]] void grow_stacks(Warp& warp, std::uint64_t needed_bytes) {
  const auto bytes = round_up(std::max<std::uint64_t>(needed_bytes, 2ULL * warp.stack_bytes), 16);
  std::vector<std::byte> stacks(bytes * warp_size, stack_fill);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    std::copy_n(warp.stack(lane), warp.stack_bytes, &stacks[lane * bytes]);
  }
  warp.stacks = std::move(stacks);
  warp.stack_bytes = static_cast<Word>(bytes);
}

[[noreturn, gnu::noinline]] void stop_at_stack_overflow(Warp& warp, unsigned lane,
                                                        std::uint64_t limit, std::uint32_t depth) {
  stop_launch(warp, Fault::stack_overflow,
              {.rule = Rule::out_of_bounds,
               .cause = Cause::stack_overflow,
               .values = findings::StackOverflow{thread_of(warp, lane), limit, depth}});
}

[[noreturn, gnu::noinline]] void stop_at_bad_call(Warp& warp, unsigned lane, Address address) {
  stop_launch(warp, Fault::illegal_instruction,
              {.rule = Rule::out_of_bounds,
               .cause = Cause::bad_call,
               .values = findings::InvalidCallTarget{thread_of(warp, lane), address}});
}

}  // namespace

void extend_stack(Warp& warp, Activation& activation, std::uint64_t end, Mask lanes) {
  const auto limit = std::min(warp.grid->settings.stack_limit_bytes, most_stack_bytes);
  if (end + activation.register_bytes > limit) {
    stop_at_stack_overflow(warp, first_lane(lanes), limit, activation.depth);
  }
  activation.local_end = static_cast<Word>(end);
  if (end > warp.stack_bytes) {
    grow_stacks(warp, end);
  }
}

void start_kernel(Warp& warp, const Code& code) {
  assert(warp.groups.empty());
  if (warp.activations.empty()) {
    add_activation(warp, code);
  }
  auto& kernel = *warp.activations.front();
  kernel.lanes = warp.live;
  warp.activation = &kernel;
  warp.pc = &code.ops.back();  // one with a site, should the stack overflow at once
  warp.loops = 0;
  warp.yields = 0;
  warp.is_traced = false;
  warp.awaited = 0;
  warp.bypassing = 0;
  warp.products = {};
  warp.registers = {};
  warp.bulk_groups = {};
  warp.bulk_leaders = {};
  warp.in_cluster_barrier = 0;
  warp.timed_out = 0;
  extend_stack(warp, kernel, code.local_bytes, warp.live);
  if (const auto byte = warp.worker->perturbation.poison) {
    poison(warp, kernel, *byte);
  }
  warp.groups.push_back({&kernel, code.ops.data(), warp.live});
}

void call_function(Warp& warp, const LaneGroup& group) {
  const auto& call = group.activation->code->calls[group.pc->target];
  if (call.callee != nullptr) {
    enter(warp, group, call, *call.callee);
    return;
  }
  for (Mask pending = group.lanes; pending != 0;) {
    const auto address = read_lane<Address>(group.frame(), call.target, first_lane(pending));
    const auto* function = warp.grid->program.function_at(address);
    if (function == nullptr || function->is_kernel()) {
      stop_at_bad_call(warp, first_lane(pending), address);
    }
    const auto lanes = lanes_holding(group.frame(), call.target, pending, address);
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
  if (group.lanes == warp.live) {
    leave_warpgroup(warp);
  }
  for (auto* activation = group.activation; activation != nullptr;) {
    remove_lanes(warp, *std::exchange(activation, activation->caller), group.lanes);
  }
  warp.live &= ~group.lanes;
  ++warp.worker->progress;
  // Threads that have exited are never waited for, so this may end the wait of others.
  if (warp.block->cluster->has_barrier_arrivals) {
    resolve_cluster_barrier(*warp.block->cluster);
  }
  if (warp.live != 0) {
    resolve_collectives(warp);
    return;
  }
  warp.worker->most_loops = std::max(warp.worker->most_loops, warp.loops);
  warp.block->live_warps &= ~lane_bit(warp.index);
  if (warp.block->live_warps != 0) {
    resolve_barriers(*warp.block);
  }
}

}  // namespace twinptx::emulator
