#include "runtime/core/pools.h"

namespace twinptx::runtime {

PoolId Pools::create() {
  const auto id = handles_.next<PoolId>();
  pools_.try_emplace(id);
  return id;
}

Status Pools::destroy(PoolId id) {
  if (id == default_pool() || !pools_.contains(id)) {
    return Status::invalid_value;
  }
  pools_.erase(id);
  return Status::success;
}

Pool* Pools::find(PoolId id) {
  const auto entry = pools_.find(id);
  return entry == pools_.end() ? nullptr : &entry->second;
}

PoolId Pools::default_pool() {
  const auto id = handles_.default_pool();
  pools_.try_emplace(id);
  return id;
}

PoolId Pools::current() {
  if (pools_.contains(chosen_)) {
    return chosen_;
  }
  return default_pool();
}

Status Pools::choose(PoolId id) {
  if (!pools_.contains(id)) {
    return Status::invalid_value;
  }
  chosen_ = id;
  return Status::success;
}

}  // namespace twinptx::runtime
