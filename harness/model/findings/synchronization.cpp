#include "model/findings/synchronization.h"

#include <fmt/format.h>

namespace twinptx::findings {
namespace {

constexpr const char* absent_lanes_hint =
    "let all lanes of the mask run the call, or take the mask from __ballot_sync before they part";

std::string wait_phrase(const WaitReason& reason) {
  switch (reason.kind) {
    case WaitReason::Kind::barrier:
      return fmt::format("at barrier {}", reason.barrier);
    case WaitReason::Kind::collective:
      return fmt::format("at `{}` for the lanes {:#010x}", reason.collective, reason.lanes);
    case WaitReason::Kind::cluster_barrier:
      return "at the barrier of its cluster";
    case WaitReason::Kind::warpgroup:
      return "at `wgmma`";
    case WaitReason::Kind::loop:
      break;
  }
  return "in a loop";
}

std::vector<std::string> details_of_waits(const std::vector<WaitingThreads>& waits) {
  if (waits.size() <= most_listed_places) {
    return {};
  }
  return {fmt::format("Threads wait in {} ways; the first {} are listed.", waits.size(),
                      most_listed_places)};
}

std::string endless_wait_hint(const Deadlock& deadlock) {
  std::string hint = "have another thread end the wait, through an atomic or volatile flag";
  if (deadlock.blocks_remain) {
    hint = "wait only for blocks that have started, or use a cooperative launch";
  }
  if (!deadlock.polled) {
    return "check the loop's condition and its step, or " + hint;
  }
  if (!deadlock.blocks_remain) {
    return hint + "; on the emulator, no later kernel or copy can";
  }
  return hint;
}

std::string collective_call_phrase(const CollectiveCall& call) {
  return fmt::format("{} runs `{}` with the mask {:#010x}", phrase(call.thread), call.opcode,
                     call.mask);
}

}  // namespace

std::vector<Related> related_places(const std::vector<WaitingThreads>& waits) {
  std::vector<Related> places;
  for (const auto& wait : waits) {
    if (places.size() == most_listed_places) {
      break;
    }
    auto who = phrase(wait.first);
    if (wait.count == 1) {
      who += " waits";
    } else {
      who += fmt::format(" and {} more wait", wait.count - 1);
    }
    places.push_back({wait.location, fmt::format("{} {}", who, wait_phrase(wait.reason))});
  }
  return places;
}

Sentences describe(const Deadlock& deadlock) {
  const auto& culprit = deadlock.culprit;
  Sentences sentences{.message = fmt::format("{} waits for ever {}: ", phrase(culprit.first),
                                             wait_phrase(culprit.reason)),
                      .details = details_of_waits(deadlock.waits)};
  switch (culprit.reason.kind) {
    case WaitReason::Kind::loop:
      sentences.message += "nothing that it reads can change any more";
      sentences.hint = endless_wait_hint(deadlock);
      break;
    case WaitReason::Kind::warpgroup:
      sentences.message += "other threads of its warpgroup never come";
      sentences.hint = "make all 128 threads of a warpgroup run the same wgmma, and the same wait";
      break;
    case WaitReason::Kind::barrier:
    case WaitReason::Kind::cluster_barrier:
      sentences.message += "the other threads never come";
      sentences.hint = "make every thread that a barrier counts reach that same barrier";
      break;
    case WaitReason::Kind::collective:
      sentences.message += "its mask names lanes that wait elsewhere, or with another mask";
      sentences.hint = "give every lane that takes part the same mask, and name no others in it";
      break;
  }
  return sentences;
}

Cause cause_of(const Deadlock& deadlock) {
  switch (deadlock.culprit.reason.kind) {
    case WaitReason::Kind::loop:
      return Cause::endless_wait;
    case WaitReason::Kind::collective:
    case WaitReason::Kind::warpgroup:
      return Cause::collective_mask;
    case WaitReason::Kind::barrier:
    case WaitReason::Kind::cluster_barrier:
      break;
  }
  return Cause::barrier;
}

Sentences describe(const RunawayLoop& loop) {
  return {.message = fmt::format("{} is still in this loop at the limit of {} iterations",
                                 phrase(loop.thread), loop.iterations),
          .details = details_of_waits(loop.waits),
          .hint = "if the loop does end, raise the loop limit"};
}

Sentences describe(const EndlessLoop& loop) {
  return {.message = fmt::format("{} never leaves this loop: all that decides its branches has "
                                 "come back to the same values",
                                 phrase(loop.thread)),
          .details = details_of_waits(loop.waits),
          .hint = "check the loop's condition and its step"};
}

Sentences describe(const DivergentBarrier& divergent) {
  return {.message = fmt::format("{} waits at this barrier, and other lanes of its warp at {}",
                                 phrase(divergent.thread), phrase(divergent.other_instruction)),
          .hint = "move __syncthreads() out of code that only some threads run"};
}

std::vector<Related> related_places(const DivergentBarrier& divergent) {
  return {{divergent.other_instruction.location, phrase(divergent.other_thread) + " waits here"}};
}

Sentences describe(const InvalidBarrierNumber& invalid) {
  return {fmt::format("{} waits at barrier {}, and a block has only 16", phrase(invalid.thread),
                      invalid.barrier)};
}

Sentences describe(const LaneNotInMask& missing) {
  return {.message = fmt::format("{}, which leaves out its own lane {}",
                                 collective_call_phrase(missing.call), missing.lane),
          .hint = "name every lane that runs the call in its mask"};
}

Sentences describe(const AbsentLanes& absent) {
  return {.message = fmt::format("{}, whose lanes {:#010x} pass it by and go on",
                                 collective_call_phrase(absent.call), absent.lanes),
          .hint = absent_lanes_hint};
}

Sentences describe(const PartialWarp& partial) {
  return {.message = fmt::format("{} runs `{}` with {} of its warp's 32 lanes, so the result is "
                                 "undefined",
                                 phrase(partial.thread), partial.opcode, partial.lanes),
          .hint = "launch whole warps, and let all lanes of one take the same way to this call"};
}

Sentences describe(const AbsentShuffleSource& absent) {
  return {
      .message = fmt::format("{}, and reads an undefined value from lane {}, which takes no part",
                             collective_call_phrase(absent.call), absent.lane),
      .hint = absent_lanes_hint};
}

}  // namespace twinptx::findings
