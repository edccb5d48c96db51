// What the lanes of a warp compute together: shuffles, votes, matches and reductions (PTX ISA
// 9.7.9.6 and 9.7.13). Each is an Exchange, which reads Collective::a and writes Collective::value,
// Collective::predicate or both.
#pragma once

#include "emulator/core/code.h"

namespace twinptx::emulator::semantics {

// `b` is the lane or the distance, and `c` packs the segment mask and the clamp. The predicate says
// whether the source lay within the segment.
void shuffle_up(Warp& warp, std::span<const LaneGroup> groups);
void shuffle_down(Warp& warp, std::span<const LaneGroup> groups);
void shuffle_xor(Warp& warp, std::span<const LaneGroup> groups);
void shuffle_index(Warp& warp, std::span<const LaneGroup> groups);

// `a` is a predicate. A ballot gives a value, and the others a predicate.
void vote_all(Warp& warp, std::span<const LaneGroup> groups);
void vote_any(Warp& warp, std::span<const LaneGroup> groups);
void vote_uniform(Warp& warp, std::span<const LaneGroup> groups);
void vote_ballot(Warp& warp, std::span<const LaneGroup> groups);

// `a` may be wide. Only match_all gives a predicate too.
void match_any(Warp& warp, std::span<const LaneGroup> groups);
void match_all(Warp& warp, std::span<const LaneGroup> groups);

// These give a value.
void reduce_add(Warp& warp, std::span<const LaneGroup> groups);
void reduce_and(Warp& warp, std::span<const LaneGroup> groups);
void reduce_or(Warp& warp, std::span<const LaneGroup> groups);
void reduce_xor(Warp& warp, std::span<const LaneGroup> groups);
void reduce_min_signed(Warp& warp, std::span<const LaneGroup> groups);
void reduce_min_unsigned(Warp& warp, std::span<const LaneGroup> groups);
void reduce_max_signed(Warp& warp, std::span<const LaneGroup> groups);
void reduce_max_unsigned(Warp& warp, std::span<const LaneGroup> groups);

// Reads nothing. All get the leader's lane, and the leader a true predicate.
void elect_leader(Warp& warp, std::span<const LaneGroup> groups);

}  // namespace twinptx::emulator::semantics
