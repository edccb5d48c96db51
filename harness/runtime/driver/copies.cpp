// Copies and fills, of one to three dimensions.

#include "runtime/driver/copies.h"

#include "runtime/driver/arrays.h"

namespace twinptx::runtime::driver {
namespace {

// Where a call's work goes, and what kind of call it is.
struct Submission {
  CUstream stream = nullptr;
  CallMode mode = CallMode::synchronous;
};

constexpr Submission synchronous{};

Submission asynchronous(CUstream stream) { return {stream, CallMode::asynchronous}; }

// One side of a CUDA_MEMCPY3D.
struct Side {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  std::size_t x_bytes, y, z;
  std::size_t pitch, height;
  CUarray array;
};

// A pitch or a height that nothing steps by may be 0.
std::optional<PitchedAddress> rows_of(const Side& side, const Extent& extent) {
  if (side.type == CU_MEMORYTYPE_ARRAY) {
    const auto* const array = cudart::the_device().arrays().find(array_id(side.array));
    return array == nullptr ? std::nullopt : array->box_at({side.x_bytes, side.y, side.z}, extent);
  }
  if (side.type < CU_MEMORYTYPE_HOST || side.type > CU_MEMORYTYPE_UNIFIED) {
    return std::nullopt;
  }
  const auto least_pitch = side.x_bytes + extent.width_bytes;
  const auto pitch = side.pitch == 0 ? least_pitch : side.pitch;
  const auto least_height = side.y + extent.height;
  const auto height = side.height == 0 ? least_height : side.height;
  if (pitch < least_pitch || height < least_height) {
    return std::nullopt;
  }
  const auto start = side.type == CU_MEMORYTYPE_HOST ? address_of(side.host) : side.device;
  PitchedAddress rows{start, pitch, pitch * height};
  rows.start = rows.row(side.y, side.z) + side.x_bytes;
  return rows;
}

CUDA_MEMCPY3D with_depth(const CUDA_MEMCPY2D& job) {
  return {.srcXInBytes = job.srcXInBytes,
          .srcY = job.srcY,
          .srcMemoryType = job.srcMemoryType,
          .srcHost = job.srcHost,
          .srcDevice = job.srcDevice,
          .srcArray = job.srcArray,
          .srcPitch = job.srcPitch,
          .dstXInBytes = job.dstXInBytes,
          .dstY = job.dstY,
          .dstMemoryType = job.dstMemoryType,
          .dstHost = job.dstHost,
          .dstDevice = job.dstDevice,
          .dstArray = job.dstArray,
          .dstPitch = job.dstPitch,
          .WidthInBytes = job.WidthInBytes,
          .Height = job.Height,
          .Depth = 1};
}

CUresult copy_3d(const CUDA_MEMCPY3D* job, Submission how) {
  return stream_call(how.stream, [&] {
    return cudart::stream_call(how.stream, [&](Device& device, StreamId stream) {
      const auto work = job == nullptr ? std::nullopt : copy_of(*job);
      return work ? error_of(device.copy(stream, *work, how.mode)) : cudaErrorInvalidValue;
    });
  });
}

CUresult copy_2d(const CUDA_MEMCPY2D* job, Submission how) {
  if (job == nullptr) {
    return copy_3d(nullptr, how);
  }
  const auto same = with_depth(*job);
  return copy_3d(&same, how);
}

CUresult copy_1d(Address to, Address from, std::size_t bytes, cudaMemcpyKind kind, Submission how) {
  return stream_call(how.stream, [&] {
    if (how.mode == CallMode::synchronous) {
      return cudaMemcpy(pointer_to(to), pointer_to(from), bytes, kind);
    }
    return cudaMemcpyAsync(pointer_to(to), pointer_to(from), bytes, kind, how.stream);
  });
}

// `width` counts elements of the value's type.
template <class Value>
CUresult fill(Address to, std::size_t pitch, Value value, std::size_t width, std::size_t height,
              Submission how) {
  const Fill work{{to, pitch}, {width * sizeof value, height}, value, sizeof value};
  return stream_call(how.stream, [&] {
    return cudart::stream_call(how.stream, [&](Device& device, StreamId stream) {
      return error_of(device.fill(stream, work, how.mode));
    });
  });
}

}  // namespace

std::optional<Copy> copy_of(const CUDA_MEMCPY3D& job) {
  const Extent extent{job.WidthInBytes, job.Height, job.Depth};
  const auto to = rows_of({job.dstMemoryType, job.dstHost, job.dstDevice, job.dstXInBytes, job.dstY,
                           job.dstZ, job.dstPitch, job.dstHeight, job.dstArray},
                          extent);
  const auto from = rows_of({job.srcMemoryType, job.srcHost, job.srcDevice, job.srcXInBytes,
                             job.srcY, job.srcZ, job.srcPitch, job.srcHeight, job.srcArray},
                            extent);
  if (!to || !from) {
    return std::nullopt;
  }
  return Copy{*to, *from, extent, job.dstMemoryType == CU_MEMORYTYPE_DEVICE,
              job.srcMemoryType == CU_MEMORYTYPE_DEVICE};
}

extern "C" {

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return copy_1d(to, from, bytes, cudaMemcpyDefault, synchronous);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy_1d(to, from, bytes, cudaMemcpyDefault, asynchronous(stream));
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, std::size_t bytes) {
  return copy_1d(to, address_of(from), bytes, cudaMemcpyHostToDevice, synchronous);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t bytes,
                              CUstream stream) {
  return copy_1d(to, address_of(from), bytes, cudaMemcpyHostToDevice, asynchronous(stream));
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, std::size_t bytes) {
  return copy_1d(address_of(to), from, bytes, cudaMemcpyDeviceToHost, synchronous);
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy_1d(address_of(to), from, bytes, cudaMemcpyDeviceToHost, asynchronous(stream));
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return copy_1d(to, from, bytes, cudaMemcpyDeviceToDevice, synchronous);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t bytes,
                              CUstream stream) {
  return copy_1d(to, from, bytes, cudaMemcpyDeviceToDevice, asynchronous(stream));
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from,
                      CUcontext /*from_context*/, std::size_t bytes) {
  return cuMemcpyDtoD_v2(to, from, bytes);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from,
                           CUcontext /*from_context*/, std::size_t bytes, CUstream stream) {
  return cuMemcpyDtoDAsync_v2(to, from, bytes, stream);
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* job) { return copy_2d(job, synchronous); }

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* job) { return copy_2d(job, synchronous); }

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* job, CUstream stream) {
  return copy_2d(job, asynchronous(stream));
}

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D* job) { return copy_3d(job, synchronous); }

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* job, CUstream stream) {
  return copy_3d(job, asynchronous(stream));
}

#define TWINPTX_FILLS(bits, Value)                                                            \
  CUresult cuMemsetD##bits##_v2(CUdeviceptr to, Value value, std::size_t count) {             \
    return fill(to, 0, value, count, 1, synchronous);                                         \
  }                                                                                           \
  CUresult cuMemsetD##bits##Async(CUdeviceptr to, Value value, std::size_t count,             \
                                  CUstream stream) {                                          \
    return fill(to, 0, value, count, 1, asynchronous(stream));                                \
  }                                                                                           \
  CUresult cuMemsetD2D##bits##_v2(CUdeviceptr to, std::size_t pitch, Value value,             \
                                  std::size_t width, std::size_t height) {                    \
    return fill(to, pitch, value, width, height, synchronous);                                \
  }                                                                                           \
  CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, std::size_t pitch, Value value,           \
                                    std::size_t width, std::size_t height, CUstream stream) { \
    return fill(to, pitch, value, width, height, asynchronous(stream));                       \
  }
TWINPTX_FILLS(8, unsigned char)
TWINPTX_FILLS(16, unsigned short)
TWINPTX_FILLS(32, unsigned)

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr to, cuuint32_t value,
                                 unsigned /*flags*/) {
  return cuMemsetD32Async(to, value, 1, stream);
}
TWINPTX_OLDER_NAME(cuStreamWriteValue32);

}  // extern "C"
}  // namespace twinptx::runtime::driver
