// CUDA arrays, with one level or several. Each is one allocation, whose address the program never
// learns, so a copy to or from one is a Copy like any other.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "emulator/textures.h"
#include "runtime/core/memory.h"
#include "runtime/core/work.h"

namespace twinptx::runtime {

enum class ArrayId : std::uint64_t {};

struct ArrayShape {
  // The flags of both APIs.
  static constexpr unsigned layered = 1;
  static constexpr unsigned surface = 2;
  static constexpr unsigned cubemap = 4;
  static constexpr unsigned gather = 8;

  TexelFormat format;
  std::array<std::uint64_t, 3> size{};  // in texels, with 0 for an axis that it lacks
  unsigned flags = 0;
};

struct Array {
  ArrayShape shape;
  Geometry geometry = Geometry::plane;
  std::vector<emulator::TextureLevel> levels;
  std::vector<ArrayId> level_arrays;  // only a mipmapped one has these
  bool is_level = false;              // of another, which owns the memory

  [[nodiscard]] bool is_mipmapped() const { return !level_arrays.empty(); }
  [[nodiscard]] std::uint64_t row_bytes() const {
    return std::uint64_t{levels.front().size[0]} * shape.format.bytes();
  }
  // The rows of a box whose corner is at `place`, with x in bytes. None if it leaves the array.
  [[nodiscard]] std::optional<PitchedAddress> box_at(const std::array<std::uint64_t, 3>& place,
                                                     const Extent& extent) const;
};

// The most texels along each axis, or layers, or faces.
using SizeLimits = std::array<int, 3>;

struct ArrayLimits {
  SizeLimits texture;
  SizeLimits surface;
  SizeLimits mipmap;  // and for a gather
};

// Those of an H200, which CUDA's manual gives for all of its kind.
ArrayLimits array_limits(Geometry geometry);
inline constexpr SizeLimits deep_volume_limits{8192, 8192, 32768};

class Arrays {
 public:
  Arrays(Memory& memory, Handles& handles) : memory_(memory), handles_(handles) {}

  // Both throw Error for a sparse array, or one whose mapping is deferred.
  Result<ArrayId> allocate(const ArrayShape& shape);
  // It gets at least one level, and no more than it has room for.
  Result<ArrayId> allocate_mipmapped(const ArrayShape& shape, unsigned levels);

  // Each is null unless there is a live array of that kind.
  [[nodiscard]] const Array* find(ArrayId id) const;
  [[nodiscard]] const Array* find_mipmapped(ArrayId id) const;
  [[nodiscard]] const Array* find_any(ArrayId id) const;

 private:
  friend class Device;
  // With its levels. The memory is the caller's to free.
  void forget(ArrayId id);

  Result<ArrayId> add(const ArrayShape& shape, std::optional<unsigned> levels);

  Memory& memory_;
  Handles& handles_;
  std::map<ArrayId, Array> arrays_;
};

// One side of a copy whose bytes run on from the end of an array's row to the start of the next.
// With no array it is plain memory at `start`.
struct RunningSide {
  const Array* array = nullptr;
  std::uint64_t start = 0;  // in an array, bytes from its first texel
};
// None if a side leaves the first slice of its array.
std::optional<std::vector<Copy>> running_copies(RunningSide to, RunningSide from,
                                                std::uint64_t bytes);

}  // namespace twinptx::runtime
