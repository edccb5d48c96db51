// Texture and surface objects, as a launch sees them. Their texels lie in ordinary allocations, row
// by row, so every check of memory holds for them too.
#pragma once

#include <map>
#include <vector>

#include "emulator/device.h"
#include "model/texture.h"

namespace twinptx::emulator {

// One level of a mipmap, or all of any other texture.
struct TextureLevel {
  Address start = 0;
  Dim3 size{1, 1, 1};           // the last counts slices, layers or the faces of cubes
  std::uint64_t row_pitch = 0;  // in bytes, as is the next
  std::uint64_t slice_pitch = 0;

  [[nodiscard]] Address row(std::uint64_t y, std::uint64_t z) const {
    return start + y * row_pitch + z * slice_pitch;
  }
  [[nodiscard]] Address end() const { return row(0, size[2]); }
};

// One after the other: at least one, and no more than there is room for. Layers and faces stay as
// many. An axis that the texture lacks may have the size 0.
std::vector<TextureLevel> lay_out_levels(Address start, const TexelFormat& format,
                                         Geometry geometry,
                                         const std::array<std::uint64_t, 3>& size, unsigned count);

struct Texture {
  TexelFormat format;
  Geometry geometry = Geometry::plane;
  std::vector<TextureLevel> levels;  // at least one
  Sampler sampler;
  bool is_surface = false;
  bool is_buffer = false;  // over linear memory of one dimension
  bool is_destroyed = false;
};

// What one instruction takes a handle for.
struct TextureUse {
  Geometry geometry = Geometry::plane;
  ChannelKind kind = ChannelKind::floating;
  unsigned surface_bytes = 0;  // that it accesses; 0 for a texture
  bool has_integer_coordinates = false;
  bool is_query = false;  // then it says no more than whether it wants a surface
};

struct Textures {
  std::map<std::uint32_t, Texture> objects;  // by handle, of which instructions take the low half
  // It hears of a handle that is none of these, before the launch ends there.
  std::function<void(std::uint64_t handle, const TextureUse& use)> on_unknown;
};

// A GPU's handles count up from 1. These lie where a stray value is unlikely to.
inline constexpr std::uint32_t first_texture_handle = 0x7e57'0001;

}  // namespace twinptx::emulator
