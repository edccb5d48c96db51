#include "runtime/cudart/properties.h"

#include <cstring>
#include <map>

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {
namespace {

// Only the driver API has a name for it.
constexpr auto tensor_map_access = static_cast<cudaDeviceAttr>(127);

using LimitedAttributes = std::vector<std::pair<cudaDeviceAttr, int>>;

// In the order of cudaDeviceProp.
LimitedAttributes texture_limits() {
  using enum Geometry;
  LimitedAttributes limits;
  // Their numbers follow each other, one for each axis that has a limit.
  const auto add = [&](cudaDeviceAttr first, const SizeLimits& sizes) {
    int number = first;
    for (const int size : sizes) {
      if (size != 0) {
        limits.emplace_back(static_cast<cudaDeviceAttr>(number++), size);
      }
    }
  };
  const auto cubes = array_limits(layered_cube).texture;
  add(cudaDevAttrMaxTexture1DWidth, array_limits(line).texture);
  add(cudaDevAttrMaxTexture1DMipmappedWidth, array_limits(line).mipmap);
  add(cudaDevAttrMaxTexture1DLinearWidth, {1 << 28});
  add(cudaDevAttrMaxTexture2DWidth, array_limits(plane).texture);
  add(cudaDevAttrMaxTexture2DMipmappedWidth, array_limits(plane).mipmap);
  add(cudaDevAttrMaxTexture2DLinearWidth, pitched_texture_limits);
  add(cudaDevAttrMaxTexture2DGatherWidth, array_limits(plane).mipmap);
  add(cudaDevAttrMaxTexture3DWidth, array_limits(volume).texture);
  add(cudaDevAttrMaxTexture3DWidthAlt, deep_volume_limits);
  add(cudaDevAttrMaxTextureCubemapWidth, {cubes[0]});
  add(cudaDevAttrMaxTexture1DLayeredWidth, array_limits(layered_line).texture);
  add(cudaDevAttrMaxTexture2DLayeredWidth, array_limits(layered_plane).texture);
  add(cudaDevAttrMaxTextureCubemapLayeredWidth, {cubes[0], cubes[2]});
  add(cudaDevAttrMaxSurface1DWidth, array_limits(line).surface);
  add(cudaDevAttrMaxSurface2DWidth, array_limits(plane).surface);
  add(cudaDevAttrMaxSurface3DWidth, array_limits(volume).surface);
  add(cudaDevAttrMaxSurface1DLayeredWidth, array_limits(layered_line).surface);
  add(cudaDevAttrMaxSurface2DLayeredWidth, array_limits(layered_plane).surface);
  add(cudaDevAttrMaxSurfaceCubemapWidth, {cubes[0]});
  add(cudaDevAttrMaxSurfaceCubemapLayeredWidth, {cubes[0], cubes[2]});
  return limits;
}

std::map<cudaDeviceAttr, int> make_attributes(const Properties& device) {
  std::map<cudaDeviceAttr, int> values{
      {cudaDevAttrComputeCapabilityMajor, device.capability / 10},
      {cudaDevAttrComputeCapabilityMinor, device.capability % 10},
      {cudaDevAttrMultiProcessorCount, device.multiprocessors},
      {cudaDevAttrMaxThreadsPerMultiProcessor, device.threads_per_multiprocessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, device.blocks_per_multiprocessor},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, device.shared_bytes_per_multiprocessor},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, device.opt_in_shared_bytes_per_block},
      {cudaDevAttrReservedSharedMemoryPerBlock, device.reserved_shared_bytes_per_block},
      {cudaDevAttrMaxSharedMemoryPerBlock, device.shared_bytes_per_block},
      {cudaDevAttrMaxRegistersPerBlock, device.registers_per_block},
      {cudaDevAttrMaxRegistersPerMultiprocessor, device.registers_per_multiprocessor},
      {cudaDevAttrMaxThreadsPerBlock, device.threads_per_block},
      {cudaDevAttrMaxBlockDimX, device.max_block[0]},
      {cudaDevAttrMaxBlockDimY, device.max_block[1]},
      {cudaDevAttrMaxBlockDimZ, device.max_block[2]},
      {cudaDevAttrMaxGridDimX, device.max_grid[0]},
      {cudaDevAttrMaxGridDimY, device.max_grid[1]},
      {cudaDevAttrMaxGridDimZ, device.max_grid[2]},
      {cudaDevAttrWarpSize, device.warp_size},
      {cudaDevAttrTotalConstantMemory, 65536},
      {cudaDevAttrMaxPitch, 0x7fffffff},
      {cudaDevAttrTextureAlignment, texture_alignment},
      {cudaDevAttrTexturePitchAlignment, texture_pitch_alignment},
      {cudaDevAttrSurfaceAlignment, texture_alignment},
      // Nominal: programs divide by these.
      {cudaDevAttrClockRate, 1'000'000},
      {cudaDevAttrMemoryClockRate, 1'000'000},
      {cudaDevAttrGlobalMemoryBusWidth, 256},
      {cudaDevAttrL2CacheSize, 4 << 20},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
      {cudaDevAttrAsyncEngineCount, 2}};
  for (const auto& [attribute, limit] : texture_limits()) {
    values[attribute] = limit;
  }
  for (const auto feature :
       {cudaDevAttrGpuOverlap, cudaDevAttrCanMapHostMemory, cudaDevAttrConcurrentKernels,
        cudaDevAttrUnifiedAddressing, cudaDevAttrStreamPrioritiesSupported,
        cudaDevAttrGlobalL1CacheSupported, cudaDevAttrLocalL1CacheSupported,
        cudaDevAttrManagedMemory, cudaDevAttrConcurrentManagedAccess,
        cudaDevAttrComputePreemptionSupported, cudaDevAttrCanUseHostPointerForRegisteredMem,
        cudaDevAttrCooperativeLaunch, cudaDevAttrHostRegisterSupported,
        cudaDevAttrMemoryPoolsSupported, cudaDevAttrIpcEventSupport}) {
    values[feature] = 1;
  }
  values[cudaDevAttrMemoryPoolSupportedHandleTypes] = cudaMemHandleTypePosixFileDescriptor;
  // Nominal too: what stays in a cache only bears on speed.
  if (device.capability >= 80) {
    values[cudaDevAttrMaxPersistingL2CacheSize] = 2 << 20;
    values[cudaDevAttrMaxAccessPolicyWindowSize] = 128 << 20;
  }
  values[cudaDevAttrClusterLaunch] = device.has_clusters() ? 1 : 0;
  values[tensor_map_access] = device.has_clusters() ? 1 : 0;
  return values;
}

// Writes cudaDeviceProp member by member, since the build has only one CUDA version's header.
class PropertyWriter {
 public:
  explicit PropertyWriter(void* properties) : start_(static_cast<char*>(properties)) {}

  template <class T>
  void put(const T& value) {
    offset_ = (offset_ + alignof(T) - 1) / alignof(T) * alignof(T);
    std::memcpy(start_ + offset_, &value, sizeof value);
    offset_ += sizeof value;
  }
  void ints(std::initializer_list<cudaDeviceAttr> attributes) {
    for (const auto which : attributes) {
      put(device_attribute(which));
    }
  }
  void size_value(cudaDeviceAttr which) { put(static_cast<std::size_t>(device_attribute(which))); }
  void zeros(int count) {
    for (int i = 0; i < count; ++i) {
      put(0);
    }
  }
  // A member that CUDA 13 removed.
  void int_in_12(cudaDeviceAttr which) {
    if (abi_major == 12) {
      put(device_attribute(which));
    }
  }

 private:
  char* start_;
  std::size_t offset_ = 0;
};

void write_limits(PropertyWriter& out) {
  out.put(device_name);
  out.zeros(7);  // uuid and luid
  out.put(the_device().memory().total_bytes());
  out.size_value(cudaDevAttrMaxSharedMemoryPerBlock);
  out.ints({cudaDevAttrMaxRegistersPerBlock, cudaDevAttrWarpSize});
  out.size_value(cudaDevAttrMaxPitch);
  out.ints({cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY,
            cudaDevAttrMaxBlockDimZ, cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY,
            cudaDevAttrMaxGridDimZ});
  out.int_in_12(cudaDevAttrClockRate);
  out.size_value(cudaDevAttrTotalConstantMemory);
  out.ints({cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor});
  out.size_value(cudaDevAttrTextureAlignment);
  out.size_value(cudaDevAttrTexturePitchAlignment);
  out.int_in_12(cudaDevAttrGpuOverlap);
  out.ints({cudaDevAttrMultiProcessorCount});
  out.int_in_12(cudaDevAttrKernelExecTimeout);
  out.ints({cudaDevAttrIntegrated, cudaDevAttrCanMapHostMemory});
  out.int_in_12(cudaDevAttrComputeMode);
  for (const auto& [attribute, limit] : texture_limits()) {
    if (attribute != cudaDevAttrMaxTexture1DLinearWidth || abi_major == 12) {
      out.put(limit);
    }
  }
  out.size_value(cudaDevAttrSurfaceAlignment);
}

void write_features(PropertyWriter& out) {
  out.ints({cudaDevAttrConcurrentKernels});
  out.zeros(5);  // ECC, PCI and TCC
  out.ints({cudaDevAttrAsyncEngineCount, cudaDevAttrUnifiedAddressing});
  out.int_in_12(cudaDevAttrMemoryClockRate);
  out.ints({cudaDevAttrGlobalMemoryBusWidth, cudaDevAttrL2CacheSize,
            cudaDevAttrMaxPersistingL2CacheSize, cudaDevAttrMaxThreadsPerMultiProcessor,
            cudaDevAttrStreamPrioritiesSupported, cudaDevAttrGlobalL1CacheSupported,
            cudaDevAttrLocalL1CacheSupported});
  out.size_value(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  out.ints({cudaDevAttrMaxRegistersPerMultiprocessor, cudaDevAttrManagedMemory});
  out.zeros(3);  // boards with several GPUs, and native host atomics
  out.int_in_12(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  out.ints({cudaDevAttrPageableMemoryAccess, cudaDevAttrConcurrentManagedAccess,
            cudaDevAttrComputePreemptionSupported, cudaDevAttrCanUseHostPointerForRegisteredMem,
            cudaDevAttrCooperativeLaunch});
  if (abi_major == 12) {
    out.zeros(1);  // cooperativeMultiDeviceLaunch
  }
  out.size_value(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  out.zeros(2);  // access to pageable and managed memory across the bus
  out.ints({cudaDevAttrMaxBlocksPerMultiprocessor, cudaDevAttrMaxAccessPolicyWindowSize});
  out.size_value(cudaDevAttrReservedSharedMemoryPerBlock);
  out.ints({cudaDevAttrHostRegisterSupported});
  out.zeros(3);
  out.ints({cudaDevAttrMemoryPoolsSupported});
  out.zeros(3);  // RDMA
  out.ints({cudaDevAttrMemoryPoolSupportedHandleTypes, cudaDevAttrDeferredMappingCudaArraySupported,
            cudaDevAttrIpcEventSupport, cudaDevAttrClusterLaunch});
  out.zeros(64);  // further features, and room that is reserved
}

}  // namespace

int device_attribute(cudaDeviceAttr which) {
  static const auto* const values = new std::map(make_attributes(the_device().properties()));
  const auto found = values->find(which);
  return found == values->end() ? 0 : found->second;
}

cudaError_t get_properties(void* properties, int ordinal) {
  return host_call([&] {
    if (ordinal != 0) {
      return cudaErrorInvalidDevice;
    }
    if (properties == nullptr) {
      return cudaErrorInvalidValue;
    }
    PropertyWriter out(properties);
    write_limits(out);
    write_features(out);
    return cudaSuccess;
  });
}

}  // namespace twinptx::runtime::cudart
