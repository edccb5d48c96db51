#include "runtime/core/properties.h"

namespace twinptx::runtime {
namespace {

// From the CUDA programming guide's table of compute capabilities.
struct Generation {
  int capability;
  int threads;  // these three for each multiprocessor
  int blocks;
  int shared_kib;
};

constexpr Generation generations[] = {
    {75, 1024, 16, 64},  {80, 2048, 32, 164}, {86, 1536, 16, 100},
    {87, 1536, 16, 164}, {89, 1536, 24, 100}, {90, 2048, 32, 228},
};

Generation generation_of(int capability) {
  auto nearest = generations[0];
  for (const auto& generation : generations) {
    if (generation.capability <= capability) {
      nearest = generation;
    }
  }
  return nearest;
}

}  // namespace

Properties properties_of(int capability) {
  const auto generation = generation_of(capability);
  const int shared_bytes = generation.shared_kib << 10;
  const int reserved_bytes = capability >= 80 ? 1024 : 0;
  return {.capability = capability,
          .opt_in_shared_bytes_per_block = shared_bytes - reserved_bytes,
          .reserved_shared_bytes_per_block = reserved_bytes,
          .threads_per_multiprocessor = generation.threads,
          .blocks_per_multiprocessor = generation.blocks,
          .shared_bytes_per_multiprocessor = shared_bytes};
}

}  // namespace twinptx::runtime
