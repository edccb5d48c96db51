// Texture and surface objects.

#include "runtime/driver/arrays.h"

namespace twinptx::runtime::driver {
namespace {

constexpr std::pair<unsigned, bool Sampler::*> sampler_flags[] = {
    {CU_TRSF_NORMALIZED_COORDINATES, &Sampler::has_normalized_coordinates},
    {CU_TRSF_SRGB, &Sampler::is_srgb},
    {CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION, &Sampler::has_full_trilinear},
    {CU_TRSF_SEAMLESS_CUBEMAP, &Sampler::is_seamless}};

std::optional<Resource> resource_of(const CUDA_RESOURCE_DESC* given) {
  if (given == nullptr || static_cast<unsigned>(given->resType) > CU_RESOURCE_TYPE_PITCH2D ||
      given->flags != 0) {
    return std::nullopt;
  }
  const auto kind = static_cast<Resource::Kind>(given->resType);
  if (kind < Resource::Kind::linear) {
    auto* const array = given->res.array.hArray;
    return array == nullptr ? std::nullopt : std::optional(Resource{kind, array_id(array)});
  }
  // A linear one has the first four of these members.
  const auto& rows = given->res.pitch2D;
  const auto format = format_of(rows.format, rows.numChannels);
  if (!format) {
    return std::nullopt;
  }
  if (kind == Resource::Kind::linear) {
    return Resource{kind, {}, rows.devPtr, *format, rows.width};
  }
  return Resource{kind, {}, rows.devPtr, *format, rows.width, rows.height, rows.pitchInBytes};
}

CUDA_RESOURCE_DESC description_of(const Resource& resource) {
  CUDA_RESOURCE_DESC result{static_cast<CUresourcetype>(resource.kind)};
  if (resource.kind < Resource::Kind::linear) {
    result.res.array.hArray = cudart::handle_of<CUarray>(resource.array);
  } else {
    result.res.pitch2D = {resource.start,           array_format_of(resource.format),
                          resource.format.channels, resource.width,
                          resource.height,          resource.pitch_bytes};
  }
  return result;
}

std::optional<Sampler> sampler_of(const CUDA_TEXTURE_DESC* given) {
  auto sampler = given == nullptr ? std::nullopt : cudart::common_sampler_of(*given);
  if (sampler) {
    sampler->reads_normalized = (given->flags & CU_TRSF_READ_AS_INTEGER) == 0;
    for (const auto& [bit, flag] : sampler_flags) {
      (*sampler).*flag = (given->flags & bit) != 0;
    }
  }
  return sampler;
}

CUDA_TEXTURE_DESC description_of(const Sampler& sampler) {
  auto result = cudart::common_description_of<CUDA_TEXTURE_DESC>(sampler);
  result.flags = sampler.reads_normalized ? 0 : CU_TRSF_READ_AS_INTEGER;
  for (const auto& [bit, flag] : sampler_flags) {
    result.flags |= sampler.*flag ? bit : 0;
  }
  return result;
}

CUresult get_resource(CUDA_RESOURCE_DESC* result, std::uint64_t handle, bool is_surface) {
  return context_call([&] {
    const auto* const object = cudart::the_device().textures().find(handle, is_surface);
    return object == nullptr ? cudaErrorInvalidValue
                             : store(result, description_of(object->resource));
  });
}

}  // namespace

extern "C" {

CUresult cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* given_resource,
                           const CUDA_TEXTURE_DESC* given_sampler,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return context_call([&] {
    const auto resource = resource_of(given_resource);
    const auto sampler = sampler_of(given_sampler);
    if (handle == nullptr || !resource || !sampler) {
      return cudaErrorInvalidValue;
    }
    TextureDescription description{*resource, *sampler};
    if (view != nullptr) {
      description.view = cudart::view_of(*view);
    }
    return store(handle, cudart::the_device().textures().create_texture(description));
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* given) {
  return context_call([&] {
    const auto resource = resource_of(given);
    if (handle == nullptr || !resource) {
      return cudaErrorInvalidValue;
    }
    return store(handle, cudart::the_device().textures().create_surface(*resource));
  });
}

CUresult cuTexObjectDestroy(CUtexObject handle) {
  return context_call([&] { return cudaDestroyTextureObject(handle); });
}

CUresult cuSurfObjectDestroy(CUsurfObject handle) {
  return context_call([&] { return cudaDestroySurfaceObject(handle); });
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* result, CUtexObject handle) {
  return get_resource(result, handle, false);
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* result, CUsurfObject handle) {
  return get_resource(result, handle, true);
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* result, CUtexObject handle) {
  return context_call([&] {
    const auto* const object = cudart::the_device().textures().find(handle, false);
    return object == nullptr ? cudaErrorInvalidValue
                             : store(result, description_of(object->sampler));
  });
}

CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* result, CUtexObject handle) {
  return context_call([&] {
    return cudaGetTextureObjectResourceViewDesc(reinterpret_cast<cudaResourceViewDesc*>(result),
                                                handle);
  });
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(std::size_t* width, CUarray_format given,
                                            unsigned channels, CUdevice device) {
  return device_call(device, [&] {
    const auto format = format_of(given, channels);
    return format ? store(width, widest_linear_texture(*format)) : cudaErrorInvalidValue;
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
