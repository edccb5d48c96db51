// A vector clock over streams: for each queue, the number of its latest work that lies before.
//
// A program may have very many streams and events, so a clock is an immutable trie, and shares its
// nodes with those that it was made from. As in a tree clock (Mathur and others, 2022), each node
// names the work that made it. A join skips the nodes whose work the other side has already seen,
// and so takes time only for what is new.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/device.h"

namespace twinptx::emulator {

// One launch, copy or fill, or a stream's wait for an event.
struct Work {
  std::size_t queue = 0;     // stands for its stream
  std::uint64_t number = 0;  // from 1, over all streams
};

// 0 if none of the queue's work lies before the event.
std::uint64_t latest_of(const Event& event, std::size_t queue);

inline bool covers(const Event& event, const Work& work) {
  return work.number <= latest_of(event, work.queue);
}

// `work` follows all of `event`.
Event advanced_to(const Event& event, const Work& work);

// Whatever comes to cover `maker` must cover both of the others. The result shares its root with
// one that covers the other.
Event joined(const Event& first, const Event& second, const Work& maker);

}  // namespace twinptx::emulator
