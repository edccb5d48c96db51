#include "launches/region_textures.h"

#include <bit>

#include "support/error.h"

namespace twinptx::launches {
namespace {

constexpr std::uint64_t largest_side = 1 << 30;

std::uint32_t handle_of_region(std::size_t region) {
  return emulator::first_texture_handle + static_cast<std::uint32_t>(region);
}

// In texels, with the layers or the faces last.
std::array<std::uint64_t, 3> size_of(const StatedTexture& texture) {
  std::vector<std::uint64_t> numbers;
  for (const auto& size : texture.sizes) {
    numbers.push_back(
        std::clamp<std::uint64_t>(parse_integer<std::uint64_t>(size).value_or(1), 1, largest_side));
  }
  const auto layers = is_layered(texture.geometry) ? numbers.back() : 1;
  if (is_cube(texture.geometry)) {
    return {numbers[0], numbers[0], 6 * layers};
  }
  const auto axes = axes_of(texture.geometry);
  return {numbers[0], axes > 1 ? numbers[1] : 1, axes > 2 ? numbers[2] : layers};
}

std::vector<emulator::TextureLevel> levels_of(const StatedTexture& texture, std::uint64_t start) {
  return emulator::lay_out_levels(start, texture.format, texture.geometry, size_of(texture),
                                  texture.is_mipmapped ? ~0U : 1);
}

DeclaredKind declared_kind_of(ChannelKind kind) {
  if (kind == ChannelKind::floating) {
    return DeclaredKind::ieee;
  }
  return kind == ChannelKind::signed_integer ? DeclaredKind::signed_integer
                                             : DeclaredKind::unsigned_integer;
}

}  // namespace

// Four channels serve a fetch of any width. Floats serve as bits too.
StatedTexture invented_texture(const emulator::TextureUse& use) {
  static const std::array<Strings, 7> sizes{{{"16777216"},
                                             {"8192", "8192"},
                                             {"512", "512", "256"},
                                             {"65536", "1024"},
                                             {"1024", "1024", "64"},
                                             {"256"},
                                             {"256", "64"}}};
  StatedTexture texture{.format = {use.kind, 4, 4},
                        .geometry = use.geometry,
                        .sizes = sizes.at(static_cast<std::size_t>(use.geometry)),
                        .is_surface = use.surface_bytes != 0,
                        .is_buffer = use.has_integer_coordinates && use.geometry == Geometry::line};
  if (const auto bytes = static_cast<std::uint8_t>(use.surface_bytes); bytes >= 4) {
    texture.format = {ChannelKind::floating, 4, static_cast<std::uint8_t>(bytes / 4)};
  } else if (bytes != 0) {
    texture.format = {ChannelKind::unsigned_integer, bytes};
  }
  return texture;
}

void make_texture(const StatedTexture& texture, Region& region) {
  const auto& format = texture.format;
  const auto [width, height, depth] = size_of(texture);
  const auto texels =
      static_cast<double>(width) * static_cast<double>(height) * static_cast<double>(depth);
  region.bytes = texels > largest_side ? ~std::uint64_t{0} : levels_of(texture, 0).back().end();
  if (region.bytes > region_bytes_after) {
    throw Error("a texture holds at most 1 GiB, and `{}` would be larger", region.name);
  }
  region.texture = texture;
  region.layout = {format.bytes(),
                   {{0, format.channels, format.channel_bytes, declared_kind_of(format.kind)}}};
  region.element_bytes = format.bytes();
  region.has_slots = false;
}

std::vector<std::uint64_t> pointer_values(const KernelLaunch& launch,
                                          std::vector<std::uint64_t> addresses) {
  for (std::size_t at = 0; at < launch.regions.size(); ++at) {
    if (launch.regions[at].texture) {
      addresses[at] = handle_of_region(at);
    }
  }
  return addresses;
}

emulator::Textures textures_of(const KernelLaunch& launch,
                               std::span<const std::uint64_t> addresses) {
  emulator::Textures textures;
  for (std::size_t at = 0; at < launch.regions.size(); ++at) {
    const auto& stated = launch.regions[at].texture;
    if (!stated) {
      continue;
    }
    auto& texture = textures.objects[handle_of_region(at)];
    texture = {stated->format,  stated->geometry,   levels_of(*stated, addresses[at]),
               stated->sampler, stated->is_surface, stated->is_buffer};
    if (stated->is_mipmapped) {
      texture.sampler.has_normalized_coordinates = true;
      texture.sampler.filters_levels = texture.sampler.filters;
      texture.sampler.most_level = static_cast<float>(texture.levels.size());
    }
  }
  return textures;
}

void require_no_textures(const KernelLaunch& launch) {
  for (const auto& region : launch.regions) {
    if (region.texture) {
      throw Error("`{}` is a texture or a surface, which only the emulator's own launches have",
                  region.name);
    }
  }
}

}  // namespace twinptx::launches
