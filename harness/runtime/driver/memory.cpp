// The calls that allocate and free memory, and those for pools.

#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {
namespace {

// Unlike the runtime, the driver refuses to allocate nothing. A failure stores the address 0.
CUresult allocation_call(CUdeviceptr* address, bool is_valid, const Body& body) {
  store(address, 0);
  return context_call([&] { return is_valid ? body() : cudaErrorInvalidValue; });
}

}  // namespace

extern "C" {

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return context_call([&] { return cudaMemGetInfo(free, total); });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t bytes) {
  return allocation_call(address, bytes > 0,
                         [&] { return cudaMalloc(as_pointer(address), bytes); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, std::size_t* pitch, std::size_t width,
                            std::size_t height, unsigned element_bytes) {
  const bool is_element = element_bytes == 4 || element_bytes == 8 || element_bytes == 16;
  return allocation_call(address, width > 0 && height > 0 && is_element, [&] {
    return cudaMallocPitch(as_pointer(address), pitch, width, height);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return allocation_call(address, bytes > 0,
                         [&] { return cudaMallocManaged(as_pointer(address), bytes, flags); });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return handle_call([&] { return cudaFree(pointer_to(address)); });
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return context_call([&] { return cudaHostAlloc(pointer, bytes, flags); });
}

CUresult cuMemAllocHost_v2(void** pointer, std::size_t bytes) {
  return cuMemHostAlloc(pointer, bytes, 0);
}

CUresult cuMemFreeHost(void* pointer) {
  return handle_call([&] { return cudaFreeHost(pointer); });
}

CUresult cuMemHostRegister_v2(void* pointer, std::size_t bytes, unsigned flags) {
  return context_call([&] { return cudaHostRegister(pointer, bytes, flags); });
}
TWINPTX_OLDER_NAME(cuMemHostRegister);

CUresult cuMemHostUnregister(void* pointer) {
  return handle_call([&] { return cudaHostUnregister(pointer); });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* host, unsigned flags) {
  return context_call([&] { return cudaHostGetDevicePointer(as_pointer(address), host, flags); });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* host) {
  return handle_call([&] { return cudaHostGetFlags(flags, host); });
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, std::size_t bytes, CUmemLocation where,
                               unsigned /*flags*/, CUstream stream) {
  const cudaMemLocation same{static_cast<cudaMemLocationType>(where.type), where.id};
  return stream_call(stream,
                     [&] { return cudart::prefetch(pointer_to(address), bytes, same, stream); });
}

#undef cuMemPrefetchAsync
CUresult cuMemPrefetchAsync(CUdeviceptr address, std::size_t bytes, CUdevice device,
                            CUstream stream) {
  return stream_call(stream,
                     [&] { return cudart::prefetch(pointer_to(address), bytes, device, stream); });
}

// Advice only bears on speed.
CUresult cuMemAdvise_v2(CUdeviceptr address, std::size_t bytes, CUmem_advise /*advice*/,
                        CUmemLocation /*where*/) {
  return handle_call(
      [&] { return valid_if(cudart::the_device().memory().is_managed_range(address, bytes)); });
}
TWINPTX_OLDER_NAME(cuMemAdvise);

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, std::size_t bytes,
                                unsigned flags) {
  return stream_call(
      stream, [&] { return cudaStreamAttachMemAsync(stream, pointer_to(address), bytes, flags); });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  return stream_call(stream, [&] { return cudaMallocAsync(as_pointer(address), bytes, stream); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return stream_call(
      stream, [&] { return cudaMallocFromPoolAsync(as_pointer(address), bytes, pool, stream); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return stream_call(stream, [&] { return cudaFreeAsync(pointer_to(address), stream); });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return handle_call([&] { return cudaDeviceGetDefaultMemPool(pool, device); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return handle_call([&] { return cudaDeviceGetMemPool(pool, device); });
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return handle_call([&] { return cudaDeviceSetMemPool(device, pool); });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  static_assert(sizeof(CUmemPoolProps) == sizeof(cudaMemPoolProps));
  const auto* const same = reinterpret_cast<const cudaMemPoolProps*>(properties);
  return handle_call([&] { return cudaMemPoolCreate(pool, same); });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return handle_call([&] { return cudaMemPoolDestroy(pool); });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t bytes) {
  return handle_call([&] { return cudaMemPoolTrimTo(pool, bytes); });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  return handle_call(
      [&] { return cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(which), value); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  return handle_call(
      [&] { return cudaMemPoolSetAttribute(pool, static_cast<cudaMemPoolAttr>(which), value); });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* list, std::size_t count) {
  const auto* const same = reinterpret_cast<const cudaMemAccessDesc*>(list);
  return handle_call([&] { return cudaMemPoolSetAccess(pool, same, count); });
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool pool, CUmemLocation* where) {
  return handle_call([&] {
    return cudaMemPoolGetAccess(reinterpret_cast<cudaMemAccessFlags*>(flags), pool,
                                reinterpret_cast<cudaMemLocation*>(where));
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
