// Threads that wait for ever, or misuse a barrier or a warp's collective: deadlock and
// collective-mask.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/findings/emulation.h"

namespace twinptx::findings {

struct WaitReason {
  enum class Kind : std::uint8_t { loop, barrier, collective, cluster_barrier, warpgroup };
  Kind kind = Kind::loop;
  std::uint32_t barrier = 0;
  std::string collective;   // its opcode, without modifiers
  std::uint32_t lanes = 0;  // that the collective waits for

  bool operator==(const WaitReason&) const = default;
};

// The threads that wait at one line for one reason.
struct WaitingThreads {
  Location location;
  WaitReason reason;
  GpuThread first;
  std::int64_t count = 0;
};

// One for each of the first few.
std::vector<Related> related_places(const std::vector<WaitingThreads>& waits);

// No thread can go on, or those that can only repeat themselves.
struct Deadlock {
  WaitingThreads culprit;
  std::vector<WaitingThreads> waits;
  bool blocks_remain = false;  // that have not started
  bool polled = false;         // some thread has polled a flag
};
Sentences describe(const Deadlock& deadlock);
Cause cause_of(const Deadlock& deadlock);

// A loop that has reached the limit, and might yet end.
struct RunawayLoop {
  GpuThread thread;
  std::uint64_t iterations = 0;
  std::vector<WaitingThreads> waits;
};
Sentences describe(const RunawayLoop& loop);

// A loop that is proven never to end.
struct EndlessLoop {
  GpuThread thread;
  std::vector<WaitingThreads> waits;
};
Sentences describe(const EndlessLoop& loop);

// Lanes of one warp wait at the same barrier through different instructions.
struct DivergentBarrier {
  GpuThread thread;
  GpuThread other_thread;
  GpuInstruction other_instruction;
};
Sentences describe(const DivergentBarrier& divergent);
std::vector<Related> related_places(const DivergentBarrier& divergent);

struct InvalidBarrierNumber {
  GpuThread thread;
  std::uint32_t barrier = 0;
};
Sentences describe(const InvalidBarrierNumber& invalid);

// One thread's execution of a shuffle, a vote or their like.
struct CollectiveCall {
  GpuThread thread;
  std::string opcode;
  std::uint32_t mask = 0;
};

struct LaneNotInMask {
  CollectiveCall call;
  unsigned lane = 0;
};
Sentences describe(const LaneNotInMask& missing);

// Lanes of the mask went round the collective, and have exited since.
struct AbsentLanes {
  CollectiveCall call;
  std::uint32_t lanes = 0;
};
Sentences describe(const AbsentLanes& absent);

// An instruction that needs all 32 lanes has run with fewer.
struct PartialWarp {
  GpuThread thread;
  std::string opcode;
  int lanes = 0;
};
Sentences describe(const PartialWarp& partial);

struct AbsentShuffleSource {
  CollectiveCall call;
  unsigned lane = 0;
};
Sentences describe(const AbsentShuffleSource& absent);

}  // namespace twinptx::findings
