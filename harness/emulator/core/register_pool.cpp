#include "emulator/core/register_pool.h"

#include "emulator/core/faults.h"
#include "model/findings/warpgroups.h"

namespace twinptx::emulator {
namespace {

constexpr unsigned register_granule = 8;

unsigned held_registers(Warp& warp, unsigned at_start) {
  if (warp.registers.held == 0) {
    warp.registers.held = static_cast<unsigned>(round_up(at_start, register_granule));
  }
  return warp.registers.held;
}

unsigned spare_registers(const Warp& warp) {
  int spare = 0;
  for (const auto& other : warp.block->warps) {
    if (other.index % warpgroup_warps == warp.index % warpgroup_warps) {
      spare += other.registers.given;
    }
  }
  return static_cast<unsigned>(spare);
}

void set_registers(Warp& warp, unsigned count) {
  auto& registers = warp.registers;
  registers = {.held = count, .given = registers.given + static_cast<int>(registers.held - count)};
  ++warp.worker->progress;
}

[[noreturn]] void stop_at_wrong_direction(Warp& warp, unsigned count) {
  const findings::WrongRegisterDirection wrong{thread_of(warp, first_lane(warp.live)),
                                               warp.registers.held, count};
  stop_launch(warp, Fault::illegal_instruction,
              {.rule = Rule::out_of_bounds, .cause = Cause::register_pool, .values = wrong});
}

}  // namespace

void lower_registers(Warp& warp, unsigned at_start, unsigned count) {
  if (count > held_registers(warp, at_start)) {
    stop_at_wrong_direction(warp, count);
  }
  set_registers(warp, count);
}

bool try_raising_registers(Warp& warp, unsigned at_start, unsigned count) {
  const auto held = held_registers(warp, at_start);
  if (count < held) {
    stop_at_wrong_direction(warp, count);
  }
  if (count - held <= spare_registers(warp)) {
    set_registers(warp, count);
    return true;
  }
  warp.registers.wanted = count;
  warp.registers.request = warp.pc->site;
  ++warp.block->branch_inputs;
  note_poll(warp);
  return false;
}

void stop_if_waiting_for_registers(ThreadBlock& block) {
  for (auto& warp : block.warps) {
    const auto& registers = warp.registers;
    if (registers.request == nullptr) {
      continue;
    }
    report(warp, Rule::deadlock, Severity::error, *registers.request, [&] {
      const findings::EmptyRegisterPool empty{thread_of(warp, first_lane(warp.live)),
                                              registers.held, registers.wanted,
                                              spare_registers(warp)};
      return Finding{.cause = Cause::register_pool, .values = empty};
    });
    throw LaunchStopped(Fault::deadlock);
  }
}

}  // namespace twinptx::emulator
