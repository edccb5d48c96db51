#include "runtime/core/textures.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace twinptx::runtime {
namespace {

// CUDA does not ask whether there is memory at the address. A kernel that fetches from it finds
// out.
std::optional<emulator::Texture> texture_over_memory(const Resource& resource) {
  if (resource.start == 0 || resource.start % texture_alignment != 0) {
    return std::nullopt;
  }
  const auto size_of = [](std::uint64_t count) { return static_cast<std::uint32_t>(count); };
  if (resource.kind == Resource::Kind::linear) {
    const auto width = resource.width / resource.format.bytes();
    if (width > widest_linear_texture(resource.format) || resource.format.is_normalized) {
      return std::nullopt;
    }
    return emulator::Texture{.format = resource.format,
                             .geometry = Geometry::line,
                             .levels = {{resource.start, {size_of(width), 1, 1}}},
                             .is_buffer = true};
  }
  const auto [most_width, most_height, most_pitch] = pitched_texture_limits;
  if (std::cmp_greater(resource.width, most_width) ||
      std::cmp_greater(resource.height, most_height) ||
      std::cmp_greater(resource.pitch_bytes, most_pitch) ||
      resource.pitch_bytes % texture_pitch_alignment != 0) {
    return std::nullopt;
  }
  const emulator::Dim3 size{std::max(size_of(resource.width), 1U),
                            std::max(size_of(resource.height), 1U), 1};
  return emulator::Texture{
      resource.format, Geometry::plane, {{resource.start, size, resource.pitch_bytes}}};
}

// A last level or layer that the array lacks is taken for its last.
bool apply_view(const ResourceView& view, const Array& array, emulator::Texture& texture) {
  const auto format = format_of_view(view);
  const unsigned slices_of_layer = is_cube(array.geometry) ? 6 : 1;
  const auto layers = is_layered(array.geometry) ? array.shape.size[2] / slices_of_layer : 1;
  const bool has_levels = view.first_level <= view.last_level &&
                          view.first_level < array.levels.size() &&
                          (view.last_level == 0 || array.is_mipmapped());
  const bool has_layers = view.first_layer <= view.last_layer && view.first_layer < layers &&
                          (view.last_layer == 0 || is_layered(array.geometry));
  if (!format || format->bytes() != array.shape.format.bytes() || view.size != array.shape.size ||
      !has_levels || !has_layers) {
    return false;
  }
  texture.format = *format;
  auto& levels = texture.levels;
  levels.resize(std::min(levels.size(), std::size_t{view.last_level} + 1));
  levels.erase(levels.begin(), levels.begin() + view.first_level);
  const auto kept = std::min<std::uint64_t>(view.last_layer, layers - 1) - view.first_layer + 1;
  for (auto& level : levels) {
    if (is_layered(array.geometry)) {
      level.start = level.row(0, std::uint64_t{view.first_layer} * slices_of_layer);
      level.size[2] = static_cast<std::uint32_t>(kept * slices_of_layer);
    }
  }
  return true;
}

}  // namespace

std::uint64_t widest_linear_texture(const TexelFormat& format) {
  return std::min((std::uint64_t{1} << 32) / format.bytes(), std::uint64_t{1} << 30);
}

// They come in threes, with 1, 2 and 4 channels.
std::optional<TexelFormat> format_of_view(const ResourceView& view) {
  using enum ChannelKind;
  constexpr TexelFormat formats[] = {
      {unsigned_integer, 1}, {signed_integer, 1}, {unsigned_integer, 2}, {signed_integer, 2},
      {unsigned_integer, 4}, {signed_integer, 4}, {floating, 2},         {floating, 4}};
  constexpr unsigned last_compressed = 0x22;
  if (view.format == 0 || view.format > last_compressed) {
    return std::nullopt;
  }
  const auto index = view.format - 1;
  if (index / 3 >= std::size(formats)) {
    throw Error("the emulator does not support block-compressed textures")
        .hint("run this program on a GPU");
  }
  auto format = formats[index / 3];
  format.channels = 1 << index % 3;
  return format;
}

const Array* Textures::array_of(const Resource& resource) const {
  if (resource.kind == Resource::Kind::mipmapped_array) {
    return arrays_.find_mipmapped(resource.array);
  }
  return resource.kind == Resource::Kind::array ? arrays_.find(resource.array) : nullptr;
}

std::optional<TexelFormat> Textures::format_of(const Resource& resource) const {
  if (resource.kind >= Resource::Kind::linear) {
    return resource.format;
  }
  const auto* const array = array_of(resource);
  return array == nullptr ? std::nullopt : std::optional(array->shape.format);
}

Result<std::uint64_t> Textures::create_texture(const TextureDescription& description) {
  const auto& [resource, sampler, view] = description;
  if (!format_of(resource)) {
    return {Status::invalid_handle};
  }
  const auto* const array = array_of(resource);
  auto texture = array == nullptr
                     ? texture_over_memory(resource)
                     : emulator::Texture{array->shape.format, array->geometry, array->levels};
  if (!texture || (sampler.is_seamless && !is_cube(texture->geometry)) ||
      (array != nullptr && view && !apply_view(*view, *array, *texture))) {
    return {Status::invalid_value};
  }
  texture->sampler = sampler;
  if (resource.kind == Resource::Kind::mipmapped_array) {
    texture->sampler.has_normalized_coordinates = true;
  } else {
    texture->sampler.filters_levels = false;
  }
  return add(description, std::move(*texture));
}

// An H200 does not ask for the array's flag.
Result<std::uint64_t> Textures::create_surface(const Resource& resource) {
  if (resource.kind != Resource::Kind::array) {
    return {Status::invalid_value};
  }
  const auto* const array = array_of(resource);
  if (array == nullptr) {
    return {Status::invalid_handle};
  }
  const auto geometry = is_cube(array->geometry) ? Geometry::layered_plane : array->geometry;
  return add({resource}, {array->shape.format, geometry, array->levels, {}, true});
}

Result<std::uint64_t> Textures::add(const TextureDescription& description,
                                    emulator::Texture texture) {
  const auto handle =
      emulator::first_texture_handle + static_cast<std::uint32_t>(table_.objects.size());
  table_.objects[handle] = std::move(texture);
  live_[handle] = description;
  new_handles_.push_back(handle);
  return {Status::success, handle};
}

const TextureDescription* Textures::find(std::uint64_t handle, bool is_surface) const {
  const auto found = live_.find(handle);
  if (found == live_.end() ||
      table_.objects.at(static_cast<std::uint32_t>(handle)).is_surface != is_surface) {
    return nullptr;
  }
  return &found->second;
}

void Textures::destroy(std::uint64_t handle, bool is_surface) {
  if (find(handle, is_surface) != nullptr) {
    live_.erase(handle);
    table_.objects.at(static_cast<std::uint32_t>(handle)).is_destroyed = backlog_.empty();
  }
}

}  // namespace twinptx::runtime
