// An array on a GPU, which has no address. The tracer reads it as the bytes of its rows, level
// after level.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <vector>

namespace twinptx::runtime::tracer {

class GpuArray {
 public:
  // The handle may be the runtime's or the driver's.
  GpuArray(void* handle, bool is_mipmapped);

  // 0 if its texels are not of plain channels.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  void upload(const char* from) const;
  void download(char* to) const;

 private:
  struct Level {
    CUarray array = nullptr;
    std::uint64_t offset = 0;
    CUDA_MEMCPY3D box;  // a copy of all of it, which names no array yet
  };

  void add_level(CUarray array);

  std::vector<Level> levels_;
  std::uint64_t bytes_ = 0;
};

}  // namespace twinptx::runtime::tracer
