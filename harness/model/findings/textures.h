// What one thread does wrong with a texture or a surface.
#pragma once

#include <cstdint>
#include <vector>

#include "model/findings/kernel_faults.h"
#include "model/texture.h"

namespace twinptx::findings {

struct InvalidTextureHandle {
  enum class Problem : std::uint8_t { unknown, destroyed, other_kind };
  GpuThread thread;
  std::uint32_t handle = 0;
  bool wants_surface = false;
  Problem problem = Problem::unknown;
};
Sentences describe(const InvalidTextureHandle& invalid);

// The instruction is for another shape than the object has.
struct OtherGeometry {
  GpuThread thread;
  Geometry asked = Geometry::plane;
  Geometry held = Geometry::plane;
  bool is_surface = false;
  bool is_buffer = false;
};
Sentences describe(const OtherGeometry& other);

struct InvalidSurfaceAccess {
  ThreadAccess access;
  std::vector<std::int64_t> place;  // x in bytes, any other axes and any layer, like the next
  std::vector<std::int64_t> size;
  bool is_misaligned = false;
};
Sentences describe(const InvalidSurfaceAccess& invalid);

}  // namespace twinptx::findings
