#include "emulator/textures.h"

#include <algorithm>
#include <bit>

#include "emulator/core/address_space.h"

namespace twinptx::emulator {

std::vector<TextureLevel> lay_out_levels(Address start, const TexelFormat& format,
                                         Geometry geometry,
                                         const std::array<std::uint64_t, 3>& size, unsigned count) {
  constexpr std::uint64_t row_alignment = 16;  // of a surface, which must be aligned in every row
  const auto axes = axes_of(geometry);
  const auto longest = *std::max_element(size.begin(), size.begin() + axes);
  std::vector<TextureLevel> levels(std::clamp<unsigned>(count, 1, std::bit_width(longest)));
  for (unsigned number = 0; auto& level : levels) {
    for (unsigned axis = 0; axis < size.size(); ++axis) {
      const auto texels = axis < axes ? size[axis] >> number : size[axis];
      level.size[axis] = static_cast<std::uint32_t>(std::max<std::uint64_t>(texels, 1));
    }
    level.start = start;
    level.row_pitch = round_up(std::uint64_t{level.size[0]} * format.bytes(), row_alignment);
    level.slice_pitch = level.row_pitch * level.size[1];
    start = level.end();
    ++number;
  }
  return levels;
}

}  // namespace twinptx::emulator
