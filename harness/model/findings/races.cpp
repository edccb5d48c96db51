#include "model/findings/races.h"

#include <fmt/format.h>

namespace twinptx::findings {
namespace {

std::string_view transfer_phrase(TransferKind kind) {
  switch (kind) {
    case TransferKind::copy:
      return "a copy";
    case TransferKind::fill:
      return "a memset";
    case TransferKind::launch:
      return "another launch very likely";
    case TransferKind::free:
      break;
  }
  return "cudaFreeAsync";
}

std::string_view racing_verb(GpuAccessKind kind) {
  switch (kind) {
    case GpuAccessKind::read:
      return "reads";
    case GpuAccessKind::write:
      return "writes";
    case GpuAccessKind::update:
      break;
  }
  return "atomically updates";
}

// "thread 0 of block 1 writes".
std::string racing_phrase(const RacingAccess& access) {
  if (access.transfer) {
    return fmt::format("{} {}", transfer_phrase(*access.transfer), racing_verb(access.kind));
  }
  auto who = phrase(access.thread);
  if (access.other_kernel) {
    who += " of kernel " + *access.other_kernel;
  }
  return fmt::format("{} {}", who, racing_verb(access.kind));
}

struct RaceExplanation {
  Cause cause;
  std::string reason;
  std::string hint;
};

RaceExplanation explain_race(const RaceDiagnosis& diagnosis) {
  const auto culprit = phrase(diagnosis.culprit);
  const auto* fence = diagnosis.same_block ? "__threadfence_block()" : "__threadfence()";
  switch (diagnosis.reason) {
    case RaceReason::between_lanes:
      return {Cause::between_lanes,
              "they are lanes of one warp, and no __syncwarp() comes between them",
              "put __syncthreads() between the two accesses, or use atomics; if no other warp "
              "shares the data, __syncwarp() or a shuffle will do"};
    case RaceReason::between_warps:
      return {Cause::between_warps, "no __syncthreads() comes between them",
              "put __syncthreads() between the two accesses, or use atomics"};
    case RaceReason::between_blocks:
      return {Cause::between_blocks, "nothing orders different blocks, and __syncthreads() cannot",
              "give each element to one block, use two launches or a grid sync, or use atomics"};
    case RaceReason::volatile_data:
      return {Cause::volatile_data, "both are volatile, but nothing decides which comes first",
              "put __syncwarp(), __syncthreads(), or a flag with fences between the two"};
    case RaceReason::plain_and_atomic:
      return {Cause::plain_and_atomic, "one of them is a plain access, and nothing orders the two",
              "make both accesses atomic, or put a barrier between them"};
    case RaceReason::missing_wait:
      return {Cause::missing_wait, "one is an asynchronous copy, which no wait has completed",
              "commit the copy and wait for its group first; other threads need a barrier after "
              "that wait"};
    case RaceReason::non_coherent_load:
      return {Cause::non_coherent_load,
              "the read takes the read-only cache, which need not show a write of the same launch",
              "do not use __ldg or `const __restrict__` for memory that the kernel writes"};
    case RaceReason::block_scope_access:
      return {Cause::atomic_scope,
              "they are in different blocks, and an atomic has only block scope",
              "use atomics of device scope, such as atomicAdd for atomicAdd_block"};
    case RaceReason::block_scope_fence:
      return {Cause::fence_scope,
              fmt::format("they are in different blocks, and the fence at {} orders only its own "
                          "block",
                          culprit),
              "use __threadfence() on both sides of the flag"};
    case RaceReason::block_scope_flag:
      return {Cause::atomic_scope,
              fmt::format("they are in different blocks, and the atomic at {} has block scope",
                          culprit),
              "give the flag's atomics device scope"};
    case RaceReason::missing_acquire:
      return {Cause::missing_fence,
              fmt::format("no fence follows the read of the flag at {}", culprit),
              fmt::format("put {} after that read, or make it an acquire", fence)};
    case RaceReason::missing_release:
      return {Cause::missing_fence,
              fmt::format("no fence puts the earlier access before the flag that is read at {}",
                          culprit),
              fmt::format("put {} before the flag is set, or make that a release; threads that do "
                          "not set or read the flag themselves need __syncthreads() as well",
                          fence)};
    case RaceReason::between_streams:
      break;
  }
  return {Cause::between_streams, "they run in different streams, and no event orders them",
          "record an event after the first and make the other stream wait for it, or use one "
          "stream"};
}

}  // namespace

Sentences describe(const DataRace& race) {
  auto explanation = explain_race(race.diagnosis);
  auto other = racing_phrase(race.other);
  if (race.same_value) {
    other += " the same value there";
    explanation.hint = "let only one of them store it";
  } else {
    other += " it";
  }
  if (!race.other.transfer) {
    other += " at " + phrase(race.other.instruction);
  }
  return {.message = fmt::format("{} offset {} of {}, and {}: {}", racing_phrase(race.access),
                                 race.offset, phrase(race.buffer), other, explanation.reason),
          .hint = std::move(explanation.hint)};
}

Cause cause_of(const DataRace& race) {
  if (race.same_value) {
    return Cause::same_value;
  }
  return explain_race(race.diagnosis).cause;
}

std::vector<Related> related_places(const DataRace& race) {
  if (race.other.transfer) {
    return {};
  }
  return {{race.other.instruction.location, racing_phrase(race.other) + " it here"}};
}

}  // namespace twinptx::findings
