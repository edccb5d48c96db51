#include "runtime/cudart/properties.h"

#include <cstring>

#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {
namespace {

// From the CUDA programming guide's table of compute capabilities.
struct Generation {
  int capability;
  int threads;  // these three for each multiprocessor
  int blocks;
  int shared_kib;
};

constexpr Generation generations[] = {
    {75, 1024, 16, 64},  {80, 2048, 32, 164}, {86, 1536, 16, 100},
    {87, 1536, 16, 164}, {89, 1536, 24, 100}, {90, 2048, 32, 228},
};

std::map<cudaDeviceAttr, int> make_attributes(int capability) {
  auto generation = generations[0];
  for (const auto& row : generations) {
    generation = row.capability <= capability ? row : generation;
  }
  const int reserved_bytes = capability >= 80 ? 1024 : 0;
  std::map<cudaDeviceAttr, int> values{
      {cudaDevAttrComputeCapabilityMajor, capability / 10},
      {cudaDevAttrComputeCapabilityMinor, capability % 10},
      {cudaDevAttrMultiProcessorCount, multiprocessors},
      {cudaDevAttrMaxThreadsPerMultiProcessor, generation.threads},
      {cudaDevAttrMaxBlocksPerMultiprocessor, generation.blocks},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, generation.shared_kib << 10},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, (generation.shared_kib << 10) - reserved_bytes},
      {cudaDevAttrReservedSharedMemoryPerBlock, reserved_bytes},
      {cudaDevAttrMaxSharedMemoryPerBlock, 48 << 10},
      {cudaDevAttrMaxRegistersPerBlock, 65536},
      {cudaDevAttrMaxRegistersPerMultiprocessor, 65536},
      {cudaDevAttrMaxThreadsPerBlock, 1024},
      {cudaDevAttrMaxBlockDimX, 1024},
      {cudaDevAttrMaxBlockDimY, 1024},
      {cudaDevAttrMaxBlockDimZ, 64},
      {cudaDevAttrMaxGridDimX, 0x7fffffff},
      {cudaDevAttrMaxGridDimY, 65535},
      {cudaDevAttrMaxGridDimZ, 65535},
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrTotalConstantMemory, 65536},
      {cudaDevAttrMaxPitch, 0x7fffffff},
      {cudaDevAttrTextureAlignment, 512},
      {cudaDevAttrTexturePitchAlignment, 32},
      {cudaDevAttrSurfaceAlignment, 512},
      // Nominal: programs divide by these.
      {cudaDevAttrClockRate, 1'000'000},
      {cudaDevAttrMemoryClockRate, 1'000'000},
      {cudaDevAttrGlobalMemoryBusWidth, 256},
      {cudaDevAttrL2CacheSize, 4 << 20},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
      {cudaDevAttrAsyncEngineCount, 2}};
  for (const auto feature :
       {cudaDevAttrGpuOverlap, cudaDevAttrCanMapHostMemory, cudaDevAttrConcurrentKernels,
        cudaDevAttrUnifiedAddressing, cudaDevAttrStreamPrioritiesSupported,
        cudaDevAttrGlobalL1CacheSupported, cudaDevAttrLocalL1CacheSupported,
        cudaDevAttrManagedMemory, cudaDevAttrConcurrentManagedAccess,
        cudaDevAttrComputePreemptionSupported, cudaDevAttrCanUseHostPointerForRegisteredMem,
        cudaDevAttrCooperativeLaunch, cudaDevAttrHostRegisterSupported,
        cudaDevAttrMemoryPoolsSupported}) {
    values[feature] = 1;
  }
  return values;
}

// Writes cudaDeviceProp member by member, since the build has only one CUDA version's header.
class PropertyWriter {
 public:
  explicit PropertyWriter(void* properties) : start_(static_cast<char*>(properties)) {}

  template <class T>
  void put(const T& value) {
    size_ = (size_ + alignof(T) - 1) / alignof(T) * alignof(T);
    std::memcpy(start_ + size_, &value, sizeof value);
    size_ += sizeof value;
  }
  void ints(std::initializer_list<cudaDeviceAttr> attributes) {
    for (const auto which : attributes) {
      put(attribute(which));
    }
  }
  void size(cudaDeviceAttr which) { put(static_cast<std::size_t>(attribute(which))); }
  void zeros(int count) {
    for (int i = 0; i < count; ++i) {
      put(0);
    }
  }
  // A member that CUDA 13 removed.
  void old(cudaDeviceAttr which) {
    if (abi_major == 12) {
      put(attribute(which));
    }
  }

 private:
  char* start_;
  std::size_t size_ = 0;
};

void write_limits(PropertyWriter& out) {
  out.put(std::array<char, 256>{"twinptx emulator"});
  out.zeros(7);  // uuid and luid
  out.put(context().device.settings().memory_limit_bytes);
  out.size(cudaDevAttrMaxSharedMemoryPerBlock);
  out.ints({cudaDevAttrMaxRegistersPerBlock, cudaDevAttrWarpSize});
  out.size(cudaDevAttrMaxPitch);
  out.ints({cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY,
            cudaDevAttrMaxBlockDimZ, cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY,
            cudaDevAttrMaxGridDimZ});
  out.old(cudaDevAttrClockRate);
  out.size(cudaDevAttrTotalConstantMemory);
  out.ints({cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor});
  out.size(cudaDevAttrTextureAlignment);
  out.size(cudaDevAttrTexturePitchAlignment);
  out.old(cudaDevAttrGpuOverlap);
  out.ints({cudaDevAttrMultiProcessorCount});
  out.old(cudaDevAttrKernelExecTimeout);
  out.ints({cudaDevAttrIntegrated, cudaDevAttrCanMapHostMemory});
  out.old(cudaDevAttrComputeMode);
  out.old(cudaDevAttrMaxTexture1DLinearWidth);
  out.zeros(39);  // the other limits of textures and surfaces
  out.size(cudaDevAttrSurfaceAlignment);
}

void write_features(PropertyWriter& out) {
  out.ints({cudaDevAttrConcurrentKernels});
  out.zeros(5);  // ECC, PCI and TCC
  out.ints({cudaDevAttrAsyncEngineCount, cudaDevAttrUnifiedAddressing});
  out.old(cudaDevAttrMemoryClockRate);
  out.ints({cudaDevAttrGlobalMemoryBusWidth, cudaDevAttrL2CacheSize,
            cudaDevAttrMaxPersistingL2CacheSize, cudaDevAttrMaxThreadsPerMultiProcessor,
            cudaDevAttrStreamPrioritiesSupported, cudaDevAttrGlobalL1CacheSupported,
            cudaDevAttrLocalL1CacheSupported});
  out.size(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  out.ints({cudaDevAttrMaxRegistersPerMultiprocessor, cudaDevAttrManagedMemory});
  out.zeros(3);  // boards with several GPUs, and native host atomics
  out.old(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  out.ints({cudaDevAttrPageableMemoryAccess, cudaDevAttrConcurrentManagedAccess,
            cudaDevAttrComputePreemptionSupported, cudaDevAttrCanUseHostPointerForRegisteredMem,
            cudaDevAttrCooperativeLaunch});
  out.zeros(abi_major == 12 ? 1 : 0);  // cooperativeMultiDeviceLaunch
  out.size(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  out.zeros(2);  // access to pageable and managed memory across the bus
  out.ints({cudaDevAttrMaxBlocksPerMultiprocessor, cudaDevAttrMaxAccessPolicyWindowSize});
  out.size(cudaDevAttrReservedSharedMemoryPerBlock);
  out.ints({cudaDevAttrHostRegisterSupported});
  out.zeros(3);
  out.ints({cudaDevAttrMemoryPoolsSupported});
  out.zeros(71);  // further features, and room that is reserved
}

}  // namespace

int attribute(cudaDeviceAttr which) {
  static const auto* const values = new std::map(make_attributes(orders().capability));
  const auto found = values->find(which);
  return found == values->end() ? 0 : found->second;
}

cudaError_t get_properties(void* properties, int device) {
  return host_call([&] {
    if (properties == nullptr || device != 0) {
      return device != 0 ? cudaErrorInvalidDevice : cudaErrorInvalidValue;
    }
    PropertyWriter out(properties);
    write_limits(out);
    write_features(out);
    return cudaSuccess;
  });
}

}  // namespace twinptx::cudart
