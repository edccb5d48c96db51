// What a texture or a surface holds, and how it is sampled.
#pragma once

#include <array>
#include <cstdint>

namespace twinptx {

enum class ChannelKind : std::uint8_t { unsigned_integer, signed_integer, floating };

struct TexelFormat {
  ChannelKind kind = ChannelKind::floating;
  std::uint8_t channel_bytes = 4;  // 1, 2 or 4, like the next
  std::uint8_t channels = 1;
  bool is_normalized =
      false;  // its integers stand for [0, 1] or [-1, 1], whatever the sampler says

  [[nodiscard]] unsigned bytes() const { return unsigned{channel_bytes} * channels; }
  bool operator==(const TexelFormat&) const = default;
};

enum class Geometry : std::uint8_t {
  line,
  plane,
  volume,
  layered_line,
  layered_plane,
  cube,
  layered_cube,
};

constexpr bool is_cube(Geometry geometry) { return geometry >= Geometry::cube; }

constexpr bool is_layered(Geometry geometry) {
  return geometry > Geometry::volume && geometry != Geometry::cube;
}

// Of one layer, or of one face of a cube.
constexpr unsigned axes_of(Geometry geometry) {
  if (geometry == Geometry::line || geometry == Geometry::layered_line) {
    return 1;
  }
  return geometry == Geometry::volume ? 3 : 2;
}

// How many an instruction takes, apart from the layer.
constexpr unsigned coordinates_of(Geometry geometry) {
  return is_cube(geometry) ? 3 : axes_of(geometry);
}

// In the order of CUDA's own.
enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };

struct Sampler {
  std::array<AddressMode, 3> address_modes{};
  bool filters = false;         // between texels
  bool filters_levels = false;  // between the levels of a mipmap
  bool has_normalized_coordinates = false;
  bool reads_normalized = false;  // integers of 8 and 16 bits become floats
  bool is_srgb = false;
  bool is_seamless = false;
  bool has_full_trilinear = false;
  std::uint32_t anisotropy = 0;
  float level_bias = 0;
  float least_level = 0;
  float most_level = 0;
  std::array<std::uint32_t, 4> border{};  // floats, or integers if those are what is read

  bool operator==(const Sampler&) const = default;
};

}  // namespace twinptx
