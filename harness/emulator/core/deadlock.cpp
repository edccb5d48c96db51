#include "emulator/core/deadlock.h"

#include <cassert>

#include "emulator/core/faults.h"
#include "emulator/core/mbarriers.h"
#include "emulator/core/register_pool.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

findings::WaitReason wait_reason(const Warp& warp, const LaneGroup& group) {
  if (group.is_ready()) {
    return {.kind = findings::WaitReason::Kind::loop};
  }
  if (group.suspension == Suspension::cluster_barrier) {
    return {.kind = findings::WaitReason::Kind::cluster_barrier};
  }
  if (group.suspension == Suspension::warpgroup) {
    return {.kind = findings::WaitReason::Kind::warpgroup};
  }
  if (group.collective().is_barrier()) {
    return {.kind = findings::WaitReason::Kind::barrier, .barrier = group.members};
  }
  return {.kind = findings::WaitReason::Kind::collective,
          .collective = std::string(before(group.pc->site->opcode, ".")),
          .lanes = group.members & warp.live};
}

// Micro-ops that only compute have no site, and the last of a function always has one.
const Site& next_site(const MicroOp* pc) {
  while (pc->site == nullptr) {
    ++pc;
  }
  return *pc->site;
}

// The branch that takes the innermost loop around the group round again, or null.
const Site* loop_site(const LaneGroup& group) {
  const auto& ops = group.activation->code->ops;
  const auto own = static_cast<std::size_t>(group.pc - ops.data());
  for (const auto& op : std::span(ops).subspan(own)) {
    if (op.flow == Flow::branch && op.target <= own) {
      return op.site;
    }
  }
  return nullptr;
}

bool is_looping(const LaneGroup& group) { return group.is_ready() && loop_site(group) != nullptr; }

// The threads of some blocks, gathered by where and why they wait.
class Waits {
 public:
  // The lanes that are running are in no group of their warp.
  explicit Waits(std::span<ThreadBlock* const> blocks, const Warp* running_in_loop = nullptr) {
    for (const auto* block : blocks) {
      for (const auto& warp : block->warps) {
        const bool has_loop =
            &warp == running_in_loop || std::ranges::any_of(warp.groups, is_looping);
        for (const auto& group : warp.groups) {
          // Lanes that have left the loop only wait for their turn.
          if (group.suspension == Suspension::mbarrier) {
            add(warp, {group.activation, group.pc, group.lanes});
          } else if (!has_loop || !group.is_ready() || is_looping(group)) {
            add(warp, group);
          }
        }
      }
    }
  }

  [[nodiscard]] const std::vector<findings::WaitingThreads>& all() const { return waits_; }
  [[nodiscard]] const Site& site(std::size_t index) const { return *sites_[index]; }

  // A loop holds up all that wait for it, and a collective those that wait at a barrier.
  [[nodiscard]] std::size_t culprit() const {
    assert(!waits_.empty());
    for (const auto kind :
         {findings::WaitReason::Kind::loop, findings::WaitReason::Kind::collective,
          findings::WaitReason::Kind::warpgroup}) {
      for (std::size_t index = 0; index < waits_.size(); ++index) {
        if (waits_[index].reason.kind == kind) {
          return index;
        }
      }
    }
    return 0;
  }

 private:
  void add(const Warp& warp, const LaneGroup& group) {
    const auto* const loop = group.is_ready() ? loop_site(group) : nullptr;
    const auto& site = loop != nullptr ? *loop : next_site(group.pc);
    const auto reason = wait_reason(warp, group);
    const auto threads = std::popcount(group.lanes);
    for (std::size_t index = 0; index < waits_.size(); ++index) {
      if (sites_[index]->location == site.location && waits_[index].reason == reason) {
        waits_[index].count += threads;
        return;
      }
    }
    waits_.push_back({*site.location, reason, thread_of(warp, first_lane(group.lanes)), threads});
    sites_.push_back(&site);
  }

  std::vector<findings::WaitingThreads> waits_;
  std::vector<const Site*> sites_;  // the first of each
};

[[noreturn]] void stop_at_wait(ThreadBlock& block, const Site& site, Finding finding) {
  report(block.warps.front(), Rule::deadlock, Severity::error, site,
         [&] { return std::move(finding); });
  throw LaunchStopped(Fault::deadlock);
}

}  // namespace

void stop_runaway(Warp& warp, unsigned lane) {
  const Waits waits({&warp.block, 1}, &warp);
  const findings::RunawayLoop loop{thread_of(warp, lane), warp.grid->settings.loop_limit,
                                   waits.all()};
  stop_launch(warp, Fault::deadlock,
              {.rule = Rule::deadlock,
               .related = related_places(waits.all()),
               .cause = Cause::runaway_loop,
               .values = loop});
}

void stop_endless_loop(ThreadBlock& block) {
  const Waits waits(std::array{&block});
  const auto culprit = waits.culprit();
  const auto& looping = waits.all()[culprit];
  assert(looping.reason.kind == findings::WaitReason::Kind::loop);
  stop_at_wait(block, waits.site(culprit),
               {.related = related_places(waits.all()),
                .cause = Cause::runaway_loop,
                .values = findings::EndlessLoop{looping.first, waits.all()}});
}

void stop_deadlock(std::span<ThreadBlock* const> blocks, bool blocks_remain) {
  auto& block = *blocks.front();
  for (auto* each : blocks) {
    stop_if_waiting_for_registers(*each);
    stop_if_bytes_are_missing(*each->cluster);
  }
  const Waits waits(blocks);
  const auto culprit = waits.culprit();
  const findings::Deadlock deadlock{.culprit = waits.all()[culprit],
                                    .waits = waits.all(),
                                    .blocks_remain = blocks_remain,
                                    .polled = block.warps.front().worker->polls != 0};
  stop_at_wait(
      block, waits.site(culprit),
      {.related = related_places(waits.all()), .cause = cause_of(deadlock), .values = deadlock});
}

}  // namespace twinptx::emulator
