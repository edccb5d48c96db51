// For each kernel of kernels.cu: its launch, and the same work as one scalar loop on the host.
#pragma once

#include <span>
#include <string_view>

namespace twinptx {

struct Workload {
  std::string_view kernel;
  unsigned size = 0;
  bool is_square = false;  // `size` is the side of a matrix, and a block has 16 by 16 threads
  unsigned arrays = 0;     // how many of the three the kernel goes through
  // Null if only its memory is measured.
  void (*host)(const float* a, const float* b, float* c, std::size_t n) = nullptr;
  unsigned threads_per_element = 1;
  std::string_view after;  // a kernel that is launched first, with no wait between

  [[nodiscard]] std::size_t elements() const { return is_square ? std::size_t{size} * size : size; }
};

std::span<const Workload> workloads();

}  // namespace twinptx
