// Texture and surface objects.
//
// CUDA 13 has added reserved members at the ends of the descriptions of resources and views, so
// those are read and written member by member.

#include <surface_types.h>
#include <texture_types.h>

#include "runtime/cudart/arrays.h"

namespace twinptx::runtime::cudart {
namespace {

cudaError_t read_resource(const cudaResourceDesc* given, Resource& resource) {
  if (given == nullptr || static_cast<unsigned>(given->resType) > cudaResourceTypePitch2D) {
    return cudaErrorInvalidValue;
  }
  const auto kind = static_cast<Resource::Kind>(given->resType);
  if (kind < Resource::Kind::linear) {
    resource = {kind, array_id(given->res.array.array)};
    return cudaSuccess;
  }
  // A linear one has the first three of these members.
  const auto& rows = given->res.pitch2D;
  const auto format = format_of(rows.desc);
  if (!format) {
    return cudaErrorInvalidChannelDescriptor;
  }
  resource = {kind, {}, address_of(rows.devPtr), *format, rows.width};
  if (kind == Resource::Kind::pitched) {
    resource.height = rows.height;
    resource.pitch_bytes = rows.pitchInBytes;
  }
  return cudaSuccess;
}

void write_resource(const Resource& resource, cudaResourceDesc& result) {
  result.resType = static_cast<cudaResourceType>(resource.kind);
  result.res.pitch2D = {};
  if (resource.kind < Resource::Kind::linear) {
    result.res.array.array = handle_of<cudaArray_t>(resource.array);
  } else {
    result.res.pitch2D = {pointer_to(resource.start), description_of(resource.format),
                          resource.width, resource.height, resource.pitch_bytes};
  }
}

std::optional<Sampler> sampler_of(const cudaTextureDesc& given) {
  auto sampler = common_sampler_of(given);
  if (sampler) {
    sampler->has_normalized_coordinates = given.normalizedCoords != 0;
    sampler->reads_normalized = given.readMode == cudaReadModeNormalizedFloat;
    sampler->is_srgb = given.sRGB != 0;
    sampler->is_seamless = given.seamlessCubemap != 0;
    sampler->has_full_trilinear = given.disableTrilinearOptimization != 0;
  }
  return sampler;
}

void write_sampler(const Sampler& sampler, cudaTextureDesc& result) {
  result = common_description_of<cudaTextureDesc>(sampler);
  result.normalizedCoords = int{sampler.has_normalized_coordinates};
  result.readMode =
      sampler.reads_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  result.sRGB = int{sampler.is_srgb};
  result.seamlessCubemap = int{sampler.is_seamless};
  result.disableTrilinearOptimization = int{sampler.has_full_trilinear};
}

// The runtime's own checks, which the driver does not make.
cudaError_t check_read_mode(const Sampler& sampler, const TexelFormat& format) {
  const bool is_integer = format.kind != ChannelKind::floating;
  const bool can_normalize = is_integer && format.channel_bytes < 4;
  if (format.is_normalized && !sampler.reads_normalized) {
    return cudaErrorInvalidNormSetting;
  }
  if (is_integer && sampler.filters && !(can_normalize && sampler.reads_normalized)) {
    return cudaErrorInvalidFilterSetting;
  }
  return sampler.reads_normalized && !can_normalize ? cudaErrorInvalidNormSetting : cudaSuccess;
}

// `write` takes the TextureDescription.
template <class Write>
cudaError_t describe_object(const void* result, std::uint64_t handle, bool is_surface,
                            Write write) {
  return device_call([&](Device& device) {
    const auto* const description = device.textures().find(handle, is_surface);
    if (description == nullptr || result == nullptr) {
      return cudaErrorInvalidValue;
    }
    write(*description);
    return cudaSuccess;
  });
}

cudaError_t get_resource(cudaResourceDesc* result, std::uint64_t handle, bool is_surface) {
  return describe_object(result, handle, is_surface, [&](const TextureDescription& description) {
    write_resource(description.resource, *result);
  });
}

cudaError_t destroy_object(std::uint64_t handle, bool is_surface) {
  return device_call([&](Device& device) {
    device.textures().destroy(handle, is_surface);
    return cudaSuccess;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* given,
                                    const cudaResourceViewDesc* view) {
  return device_call([&](Device& device) {
    TextureDescription description;
    if (const auto error =
            read_resource(handle == nullptr ? nullptr : resource, description.resource);
        error != cudaSuccess) {
      return error;
    }
    const auto format = device.textures().format_of(description.resource);
    if (!format || given == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    const auto sampler = sampler_of(*given);
    if (!sampler) {
      return cudaErrorInvalidValue;
    }
    if (const auto error = check_read_mode(*sampler, *format); error != cudaSuccess) {
      return error;
    }
    description.sampler = *sampler;
    if (view != nullptr) {
      description.view = view_of(*view);
    }
    return store(handle, device.textures().create_texture(description));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* given) {
  return device_call([&](Device& device) {
    Resource resource;
    if (const auto error = read_resource(handle == nullptr ? nullptr : given, resource);
        error != cudaSuccess) {
      return error;
    }
    return store(handle, device.textures().create_surface(resource));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  return destroy_object(handle, false);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) {
  return destroy_object(handle, true);
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* result, cudaTextureObject_t handle) {
  return get_resource(result, handle, false);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* result, cudaSurfaceObject_t handle) {
  return get_resource(result, handle, true);
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* result, cudaTextureObject_t handle) {
  return describe_object(result, handle, false, [&](const TextureDescription& description) {
    write_sampler(description.sampler, *result);
    // The driver API asks for normalising by default, which does nothing to floats.
    const auto format = the_device().textures().format_of(description.resource);
    if (format && format->kind == ChannelKind::floating) {
      result->readMode = cudaReadModeElementType;
    }
  });
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* result,
                                                 cudaTextureObject_t handle) {
  return describe_object(result, handle, false, [&](const TextureDescription& description) {
    write_view(description.view.value_or(ResourceView{}), *result);
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(std::size_t* width,
                                                 const cudaChannelFormatDesc* given, int ordinal) {
  return device_call([&](Device& /*device*/) {
    if (ordinal != 0 || given == nullptr) {
      return ordinal != 0 ? cudaErrorInvalidDevice : cudaErrorInvalidValue;
    }
    const auto format = format_of(*given);
    return format ? store(width, widest_linear_texture(*format))
                  : cudaErrorInvalidChannelDescriptor;
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
