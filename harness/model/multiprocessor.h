// The limits of one multiprocessor, by compute capability. They are those of the CUDA programming
// guide's technical specifications. ptxas 13.0 agrees on the threads and the blocks, by the launch
// bounds that it accepts. For 12.0 the Blackwell tuning guide says 32 blocks and 128 KB, which
// neither ptxas nor cuda_occupancy.h follows.
#pragma once

namespace twinptx {

struct Multiprocessor {
  int capability = 0;  // 10 * major + minor
  int threads = 0;
  int blocks = 0;
  int shared_kib = 0;

  // What CUDA keeps of each block's shared memory for itself.
  [[nodiscard]] constexpr int reserved_shared_bytes() const { return capability >= 80 ? 1024 : 0; }
};

// In ascending order.
inline constexpr Multiprocessor multiprocessors[] = {
    {50, 2048, 32, 64},   {52, 2048, 32, 96},   {60, 2048, 32, 64},   {61, 2048, 32, 96},
    {62, 2048, 32, 64},   {70, 2048, 32, 96},   {72, 2048, 32, 96},   {75, 1024, 16, 64},
    {80, 2048, 32, 164},  {86, 1536, 16, 100},  {87, 1536, 16, 164},  {88, 1536, 16, 100},
    {89, 1536, 24, 100},  {90, 2048, 32, 228},  {100, 2048, 32, 228}, {101, 1536, 24, 228},
    {103, 2048, 32, 228}, {110, 1536, 24, 228}, {120, 1536, 24, 100}, {121, 1536, 24, 100},
};

}  // namespace twinptx
