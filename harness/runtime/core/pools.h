// The pools that stream-ordered memory comes from.
#pragma once

#include <cstdint>
#include <map>

#include "runtime/core/handles.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

// A pool holds no freed memory back, so what it has reserved is what is in use.
struct Pool {
  std::uint64_t used_bytes = 0;
  // High-water marks, which a program can reset one by one.
  std::uint64_t most_used_bytes = 0;
  std::uint64_t most_reserved_bytes = 0;

  bool is_exportable = false;  // to other processes

  // Kept for the program to read back. They have no effect, as no address is used twice.
  std::uint64_t release_threshold_bytes = 0;
  int follow_event_dependencies = 1;
  int allow_opportunistic_reuse = 1;
  int allow_internal_dependencies = 1;
};

class Pools {
 public:
  explicit Pools(Handles& handles) : handles_(handles) {}

  PoolId create();
  // What was allocated from the pool stays valid. The default pool cannot be destroyed.
  Status destroy(PoolId id);
  // Null unless the pool is live.
  Pool* find(PoolId id);

  PoolId default_pool();
  // Where an allocation that names no pool comes from: the chosen one while it lives, and else the
  // default pool.
  PoolId current();
  Status choose(PoolId id);

 private:
  Handles& handles_;
  std::map<PoolId, Pool> pools_;
  PoolId chosen_{};
};

}  // namespace twinptx::runtime
