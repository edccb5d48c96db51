// The numbers by which a program knows its streams, events and memory pools.
#pragma once

#include <cstdint>
#include <optional>

namespace twinptx::runtime {

enum class StreamId : std::uint64_t {};
enum class EventId : std::uint64_t {};
enum class PoolId : std::uint64_t {};

// Hands out each number once, over all kinds and across resets, so that a stale handle or one of
// the wrong kind is never taken for a live one. They look like aligned pointers, as CUDA's do, and
// leave the numbers below 16 to the special streams.
class Handles {
 public:
  template <class Id>
  Id next() {
    last_ += 16;
    return Id{last_};
  }

  // The same before and after a reset.
  PoolId default_pool() { return once(default_pool_); }
  // For work that follows nothing but the host's waits.
  StreamId unordered_stream() { return once(unordered_stream_); }

 private:
  template <class Id>
  Id once(std::optional<Id>& id) {
    if (!id) {
      id = next<Id>();
    }
    return *id;
  }

  std::uint64_t last_ = 0;
  std::optional<PoolId> default_pool_;
  std::optional<StreamId> unordered_stream_;
};

}  // namespace twinptx::runtime
