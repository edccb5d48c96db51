// The APIs' descriptions of arrays, samplers and copies, in the core's terms.
#pragma once

#include <cstring>

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {

inline ArrayId array_id(const void* handle) { return ArrayId{address_of(handle)}; }

// Both APIs list these in one order: unsigned and then signed, of 8 and then 16 bits, with 1, 2 and
// 4 channels.
inline constexpr int normalized_formats = 12;
TexelFormat normalized_format(int index);
[[noreturn]] void refuse_format(int number);

// It belongs to the current context. With `levels` it is mipmapped.
Result<ArrayId> allocate_array(const ArrayShape& shape, std::optional<unsigned> levels);

// None if CUDA refuses it. Throws Error for a compressed, planar or packed one.
std::optional<TexelFormat> format_of(const cudaChannelFormatDesc& description);
cudaChannelFormatDesc description_of(const TexelFormat& format);

// From the members that the samplers of both APIs have. None if one is out of range.
template <class Description>
std::optional<Sampler> common_sampler_of(const Description& given) {
  Sampler sampler{.filters = given.filterMode != 0,
                  .filters_levels = given.mipmapFilterMode != 0,
                  .anisotropy = given.maxAnisotropy,
                  .level_bias = given.mipmapLevelBias,
                  .least_level = given.minMipmapLevelClamp,
                  .most_level = given.maxMipmapLevelClamp};
  std::memcpy(sampler.border.data(), given.borderColor, sizeof sampler.border);
  bool is_valid = static_cast<unsigned>(given.filterMode) <= 1;
  for (std::size_t axis = 0; axis < sampler.address_modes.size(); ++axis) {
    const auto mode = static_cast<unsigned>(given.addressMode[axis]);
    is_valid = is_valid && mode <= static_cast<unsigned>(AddressMode::border);
    sampler.address_modes[axis] = static_cast<AddressMode>(mode);
  }
  return is_valid ? std::optional(sampler) : std::nullopt;
}

template <class Description>
Description common_description_of(const Sampler& sampler) {
  using Filter = decltype(Description::filterMode);
  using Mode = std::remove_extent_t<decltype(Description::addressMode)>;
  Description result{.filterMode = static_cast<Filter>(sampler.filters),
                     .maxAnisotropy = sampler.anisotropy,
                     .mipmapFilterMode = static_cast<Filter>(sampler.filters_levels),
                     .mipmapLevelBias = sampler.level_bias,
                     .minMipmapLevelClamp = sampler.least_level,
                     .maxMipmapLevelClamp = sampler.most_level};
  std::memcpy(result.borderColor, sampler.border.data(), sizeof sampler.border);
  for (std::size_t axis = 0; axis < sampler.address_modes.size(); ++axis) {
    result.addressMode[axis] = static_cast<Mode>(sampler.address_modes[axis]);
  }
  return result;
}

// The views of both APIs have the same members.
template <class View>
ResourceView view_of(const View& view) {
  return {static_cast<unsigned>(view.format),
          {view.width, view.height, view.depth},
          view.firstMipmapLevel,
          view.lastMipmapLevel,
          view.firstLayer,
          view.lastLayer};
}

template <class View>
void write_view(const ResourceView& view, View& result) {
  result.format = static_cast<decltype(result.format)>(view.format);
  result.width = view.size[0];
  result.height = view.size[1];
  result.depth = view.size[2];
  result.firstMipmapLevel = view.first_level;
  result.lastMipmapLevel = view.last_level;
  result.firstLayer = view.first_layer;
  result.lastLayer = view.last_layer;
}

inline bool writes_device(cudaMemcpyKind kind) {
  return kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
}

inline bool reads_device(cudaMemcpyKind kind) {
  return kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
}

// For a job that has an array on one side or both. `work` is set unless it returns an error.
cudaError_t read_array_copy(Device& device, const cudaMemcpy3DParms& job, Copy& work);

}  // namespace twinptx::runtime::cudart
