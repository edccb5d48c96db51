// The fixed limits of the emulated GPU.
#pragma once

#include <array>

namespace twinptx::runtime {

struct Properties {
  int capability = 0;  // 10 * major + minor
  // Few, because programs size their grids by this, and a cooperative grid is resident all at once.
  int multiprocessors = 4;
  int warp_size = 32;
  std::array<int, 3> max_grid{0x7fffffff, 65535, 65535};
  std::array<int, 3> max_block{1024, 1024, 64};

  int threads_per_block = 1024;
  int registers_per_block = 65536;
  int shared_bytes_per_block = 48 << 10;
  int opt_in_shared_bytes_per_block = 0;    // what a kernel may ask for beyond that
  int reserved_shared_bytes_per_block = 0;  // what CUDA keeps for itself

  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  int registers_per_multiprocessor = 65536;
  int shared_bytes_per_multiprocessor = 0;

  [[nodiscard]] bool has_clusters() const { return capability >= 90; }
};

// A capability that is not listed gets the limits of the nearest one below it, or of the oldest.
Properties properties_of(int capability);

}  // namespace twinptx::runtime
