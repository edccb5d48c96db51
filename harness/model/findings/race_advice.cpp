#include "model/findings/race_advice.h"

#include "support/text.h"

namespace twinptx::findings {
namespace {

// "at k.cu:12", or "near k.cu:12".
std::string whereabouts(const RacePlace& place) {
  return fmt::format("{} {}", place.is_near ? "near" : "at", phrase(place.instruction));
}

bool is_on_one_line(const DataRace& race) {
  const auto& location = race.access.instruction.location;
  return location.line > 0 && location == race.other.instruction.location && !race.access.is_near &&
         !race.other.is_near;
}

bool both_write(const DataRace& race) {
  return race.access.kind != GpuAccessKind::read && race.other.kind != GpuAccessKind::read;
}

// No barrier fits between the accesses of one statement.
std::string barrier_advice(const DataRace& race, std::string_view barrier) {
  if (!is_on_one_line(race)) {
    return fmt::format("put {} between the two accesses, or use atomics", barrier);
  }
  if (both_write(race)) {
    return "give each element to one thread, or use atomics";
  }
  return fmt::format(
      "read into a variable first, and put {} before and after the store; if several threads "
      "update one element, use atomics",
      barrier);
}

RaceExplanation explain_unsynchronized(const DataRace& race) {
  switch (race.diagnosis.scope) {
    case RaceScope::lanes: {
      auto hint = barrier_advice(race, "__syncthreads()");
      if (!is_on_one_line(race) || !both_write(race)) {
        hint += "; if no other warp shares the data, __syncwarp() or a shuffle will do";
      }
      return {Cause::between_lanes,
              "they are lanes of one warp, and no __syncwarp() comes between them", hint};
    }
    case RaceScope::warps:
      return {Cause::between_warps, "no __syncthreads() comes between them",
              barrier_advice(race, "__syncthreads()")};
    case RaceScope::blocks:
      if (race.diagnosis.is_in_cluster) {
        return {
            Cause::between_blocks,
            "they are in different blocks of a cluster, and no cluster.sync() comes between them",
            barrier_advice(race, "cluster.sync()")};
      }
      return {Cause::between_blocks, "nothing orders different blocks, and __syncthreads() cannot",
              "give each element to one block, use two launches or a grid sync, or use atomics"};
    case RaceScope::streams:
      break;
  }
  if (race.diagnosis.kinship == Kinship::graph_nodes) {
    return {Cause::between_streams, "they are nodes of one graph, and no path of edges orders them",
            "make one node depend on the other; in a capture, record an event after the first and "
            "make the other stream wait for it"};
  }
  if (race.diagnosis.kinship == Kinship::parent_and_child) {
    return {
        Cause::between_streams,
        "one kernel was launched from the other, which may make its access after that launch",
        "make that access before the launch: another thread of the block needs __syncthreads() "
        "for that, and another block __threadfence() and a flag; what must follow a child kernel "
        "goes into cudaStreamTailLaunch"};
  }
  return {Cause::between_streams, "they run in different streams, and no event orders them",
          "record an event after the first and make the other stream wait for it, or use one "
          "stream"};
}

RaceExplanation explain_volatile_data(const DataRace& race) {
  auto explanation = explain_unsynchronized(race);
  explanation.cause = Cause::volatile_data;
  if (race.diagnosis.scope == RaceScope::lanes && !(is_on_one_line(race) && both_write(race))) {
    explanation.hint =
        "put __syncwarp() between every store and the accesses of other lanes before and after "
        "it; in `s[i] += s[j]`, read into a variable first";
  }
  explanation.reason = "volatile is no synchronisation; " + explanation.reason;
  return explanation;
}

RaceExplanation explain_plain_and_atomic(const RaceDiagnosis& diagnosis) {
  if (diagnosis.is_in_cluster) {
    return {Cause::plain_and_atomic,
            "one of them is a plain access, and no cluster.sync() comes between them",
            "make both accesses atomic, or put cluster.sync() between them"};
  }
  if (diagnosis.scope == RaceScope::blocks) {
    return {Cause::plain_and_atomic,
            "one of them is a plain access, and nothing orders different blocks",
            "make both accesses atomic, or put a second launch or a grid sync between them"};
  }
  return {Cause::plain_and_atomic, "one of them is a plain access, and nothing orders the two",
          "make both accesses atomic, or put a barrier between them"};
}

RaceExplanation explain_outside_lock(const DataRace& race) {
  const auto cause =
      race.diagnosis.is_volatile ? Cause::volatile_data : explain_unsynchronized(race).cause;
  const auto* where =
      race.diagnosis.scope == RaceScope::blocks ? "they are in different blocks, and " : "";
  return {cause,
          fmt::format("{}the lock that is taken {} is not held for both", where,
                      whereabouts(race.diagnosis.hand_off.acquire.flag)),
          "hold one and the same lock during both accesses"};
}

std::string_view fence_for(RaceScope scope) {
  return scope == RaceScope::blocks ? "__threadfence()" : "__threadfence_block()";
}

// Lists all that a hand-off lacks, since one cure of two would leave the race.
class HandOffAdvice {
 public:
  explicit HandOffAdvice(const RaceDiagnosis& diagnosis)
      : hand_off_(diagnosis.hand_off), fence_(fence_for(diagnosis.scope)) {}

  RaceExplanation explain() && {
    const auto& [release, acquire, is_lock] = hand_off_;
    add_narrow_fence(release);
    add_narrow_fence(acquire);
    add_narrow_flag(release);
    add_narrow_flag(acquire);
    add_release(release, is_lock ? "the lock is freed" : "the flag is set");
    add_acquire(acquire, is_lock ? "the lock is taken" : "the flag is read");
    if (cause_ != Cause::missing_fence) {
      reasons_.insert(reasons_.begin(), "they are in different blocks");
    }
    if (is_lock) {
      steps_.emplace_back("every holder needs a fence on both sides");
    }
    return {cause_, join(reasons_, ", and "), join(steps_, "; ")};
  }

 private:
  void add_narrow_fence(const HandOffSide& side) {
    if (side.fault == FenceFault::too_narrow) {
      const auto place = whereabouts(side.narrow_fence);
      add_unique(reasons_, fmt::format("the fence {} orders only its own block", place));
      add_unique(steps_, fmt::format("use __threadfence() for the fence {}", place));
      cause_ = Cause::fence_scope;
    }
  }

  void add_narrow_flag(const HandOffSide& side) {
    if (!side.has_narrow_flag) {
      return;
    }
    add_unique(reasons_, fmt::format("the atomic {} has block scope", whereabouts(side.flag)));
    add_unique(steps_, fmt::format("give the atomic {} device scope", whereabouts(side.flag)));
    if (cause_ == Cause::missing_fence) {
      cause_ = Cause::atomic_scope;
    }
  }

  void add_release(const HandOffSide& side, std::string_view act) {
    const auto event = fmt::format("{} {}", act, whereabouts(side.flag));
    if (side.lacks_barrier) {
      reasons_.push_back(fmt::format("{} by another thread, with no barrier before it", event));
      steps_.push_back(fmt::format("put __syncthreads() and then {} before {}", fence_, event));
    } else if (side.fault == FenceFault::missing) {
      reasons_.push_back(fmt::format("no fence follows the earlier access before {}", event));
      steps_.push_back(fmt::format("put {} just before {}, or make that a release", fence_, event));
    }
  }

  void add_acquire(const HandOffSide& side, std::string_view act) {
    const auto event = fmt::format("{} {}", act, whereabouts(side.flag));
    if (side.lacks_barrier) {
      reasons_.push_back(fmt::format("{} by another thread, with no barrier after it", event));
      steps_.push_back(fmt::format("put {} and then __syncthreads() after {}", fence_, event));
    } else if (side.fault == FenceFault::missing) {
      reasons_.push_back(fmt::format("there is no fence after {}", event));
      steps_.push_back(fmt::format("put {} just after {}, or make that an acquire", fence_, event));
    }
  }

  const HandOff& hand_off_;
  std::string_view fence_;
  Cause cause_ = Cause::missing_fence;
  Strings reasons_;
  Strings steps_;
};

RaceExplanation explain_early_flag(const RaceDiagnosis& diagnosis) {
  const auto place = whereabouts(diagnosis.hand_off.release.flag);
  return {Cause::missing_fence,
          fmt::format("the flag is set {} before the earlier access is made", place),
          fmt::format("make that access first, then call {}, and then set the flag",
                      fence_for(diagnosis.scope))};
}

RaceExplanation explain_other_flag(const RaceDiagnosis& diagnosis) {
  const auto& [release, acquire, is_lock] = diagnosis.hand_off;
  RaceExplanation explanation{
      Cause::missing_fence,
      fmt::format("no chain of fences leads from the earlier access to the flag that is read {}",
                  whereabouts(acquire.flag)),
      fmt::format("wait for the flag that the earlier thread sets, or for one that passes it on; "
                  "each thread on the way needs {} after it reads a flag and before it sets one",
                  fence_for(diagnosis.scope))};
  if (release.fault == FenceFault::too_narrow) {
    explanation.cause = Cause::fence_scope;
    explanation.reason += fmt::format(", and the fence {} orders only its own block",
                                      whereabouts(release.narrow_fence));
  }
  return explanation;
}

RaceExplanation explain_missing_wait(const DataRace& race) {
  const auto* reason = "one is an asynchronous copy, which no wait has completed";
  if (race.buffer.kind == GpuBuffer::Kind::shared_variable ||
      race.buffer.kind == GpuBuffer::Kind::dynamic_shared) {
    return {Cause::missing_wait, reason,
            "commit the copy and wait for it first, as with __pipeline_wait_prior(0); other "
            "threads need __syncthreads() after that wait"};
  }
  return {Cause::missing_wait, reason,
          "commit the copy and wait for it, as with __pipeline_wait_prior(0), before its source "
          "changes"};
}

// The earlier access is that of the operation.
RaceExplanation explain_unfinished_work(const RacingAccess& work) {
  if (work.async == AsyncWork::wgmma) {
    return {
        Cause::missing_wait, "nothing says that the wgmma has ended",
        "wait for it with wgmma.wait_group before the tile is handed back, by __syncthreads() or "
        "an mbarrier, and wait for that before the tile is written again"};
  }
  if (work.async == AsyncWork::signalling_copy) {
    return {Cause::missing_wait, "no wait at its mbarrier has seen the copy end",
            "wait in a loop for the phase of the mbarrier that counts the copy's bytes, and change "
            "the parity each time that the mbarrier is used again"};
  }
  const bool reads = work.kind == GpuAccessKind::read;
  return {
      Cause::missing_wait,
      reads ? "nothing says that the copy has read it"
            : "nothing says that the copy has written it, which wait_group.read does not",
      fmt::format("in the thread that starts the copy, run cp.async.bulk.commit_group and "
                  "cp.async.bulk.wait_group{} first; other threads need a barrier after that wait",
                  reads ? ".read" : "")};
}

RaceExplanation explain_async_race(const DataRace& race) {
  if (race.other.async) {
    return explain_unfinished_work(race.other);
  }
  const auto* const work = race.access.async == AsyncWork::wgmma ? "wgmma" : "copy";
  const bool is_same_block = race.access.thread.block == race.other.thread.block;
  const auto cause = is_same_block ? Cause::between_warps : Cause::between_blocks;
  const auto reason = fmt::format("nothing orders that access before the start of the {}", work);
  if (race.access.kind != GpuAccessKind::read) {
    return {
        Cause::missing_wait, reason,
        "if that access is meant to follow the copy, wait for the copy first; if not, start the "
        "copy only after a barrier or an mbarrier at which each thread arrives when it is done"};
  }
  return {cause, reason,
          fmt::format("let each writer run fence.proxy.async and then reach a barrier, and start "
                      "the {} after that",
                      work)};
}

RaceExplanation explain_proxy_fence(const DataRace& race) {
  return {Cause::proxy_fence,
          fmt::format("the {} goes through the async proxy, and no proxy fence comes between them",
                      race.access.async == AsyncWork::wgmma ? "wgmma" : "copy"),
          "run fence.proxy.async after the store, before the barrier that hands the data on"};
}

}  // namespace

RaceExplanation explain_race(const DataRace& race) {
  const auto& diagnosis = race.diagnosis;
  switch (diagnosis.reason) {
    case RaceReason::volatile_data:
      return explain_volatile_data(race);
    case RaceReason::plain_and_atomic:
      return explain_plain_and_atomic(diagnosis);
    case RaceReason::missing_wait:
      return explain_missing_wait(race);
    case RaceReason::async_work:
      return explain_async_race(race);
    case RaceReason::proxy_fence:
      return explain_proxy_fence(race);
    case RaceReason::tensor_map_fence:
      return {Cause::proxy_fence, "that is its tensor map, and no fence tells it of the change",
              "after the change, run fence.proxy.tensormap::generic.release, and "
              "fence.proxy.tensormap::generic.acquire in the thread that starts the copy"};
    case RaceReason::late_wait:
      return {Cause::missing_wait,
              "one is an asynchronous copy, and no wait has completed it before the barrier",
              "wait for the copy before the barrier: call __pipeline_commit() and "
              "__pipeline_wait_prior(0), and then __syncthreads()"};
    case RaceReason::unshared_wait:
      return {explain_unsynchronized(race).cause,
              "one is an asynchronous copy, and no barrier follows the wait for it",
              "wait for the copy, as with __pipeline_wait_prior(0), and put __syncthreads() after "
              "that wait"};
    case RaceReason::non_coherent_load:
      return {Cause::non_coherent_load,
              "the read takes the read-only cache, which need not show a write of the same launch",
              "do not use __ldg, `const __restrict__` or a texture for memory that the kernel "
              "writes"};
    case RaceReason::block_scope_access:
      return {Cause::atomic_scope,
              "they are in different blocks, and an atomic has only block scope",
              "use atomics of device scope, such as atomicAdd for atomicAdd_block"};
    case RaceReason::outside_lock:
      return explain_outside_lock(race);
    case RaceReason::early_flag:
      return explain_early_flag(diagnosis);
    case RaceReason::other_flag:
      return explain_other_flag(diagnosis);
    case RaceReason::faulty_hand_off:
      return HandOffAdvice(diagnosis).explain();
    case RaceReason::unsynchronized:
      break;
  }
  return explain_unsynchronized(race);
}

}  // namespace twinptx::findings
