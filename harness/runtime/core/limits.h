// The limits of a device that a program may change. Only the size of the heap is enforced.
#pragma once

#include <cstddef>
#include <map>

#include "emulator/device.h"
#include "runtime/core/properties.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

enum class Limit : std::uint8_t {
  stack_bytes,
  printf_buffer_bytes,
  heap_bytes,
  sync_depth,  // this and the next are for launches from a kernel
  pending_launches,
  l2_fetch_bytes,
  persisting_l2_bytes,
};

class Limits {
 public:
  Limits(emulator::Device& gpu, const Properties& properties);

  [[nodiscard]] Result<std::size_t> get(Limit limit) const;
  Status set(Limit limit, std::size_t value);

 private:
  emulator::Device& gpu_;
  std::map<Limit, std::size_t> values_;  // of those that this GPU has
};

}  // namespace twinptx::runtime
