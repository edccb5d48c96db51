#include "runtime/core/properties.h"

#include "model/multiprocessor.h"

namespace twinptx::runtime {
namespace {

Multiprocessor nearest_multiprocessor(int capability) {
  auto nearest = multiprocessors[0];
  for (const auto& multiprocessor : multiprocessors) {
    if (multiprocessor.capability <= capability) {
      nearest = multiprocessor;
    }
  }
  return nearest;
}

}  // namespace

Properties properties_of(int capability) {
  const auto limits = nearest_multiprocessor(capability);
  const int shared_bytes = limits.shared_kib << 10;
  return {.capability = capability,
          .opt_in_shared_bytes_per_block = shared_bytes - limits.reserved_shared_bytes(),
          .reserved_shared_bytes_per_block = limits.reserved_shared_bytes(),
          .threads_per_multiprocessor = limits.threads,
          .blocks_per_multiprocessor = limits.blocks,
          .shared_bytes_per_multiprocessor = shared_bytes};
}

}  // namespace twinptx::runtime
