// Copies and fills, of one to three dimensions, and the calls that name a variable.

#include "runtime/cudart/arrays.h"
#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {
namespace {

// Where a call's work goes, and what kind of call it is.
struct Submission {
  cudaStream_t stream = nullptr;
  CallMode mode = CallMode::synchronous;
};

constexpr Submission synchronous{};

Submission asynchronous(cudaStream_t stream) { return {stream, CallMode::asynchronous}; }

PitchedAddress rows_at(const void* pointer, std::size_t pitch) {
  return {address_of(pointer), pitch};
}

PitchedAddress slices_at(const cudaPitchedPtr& array, const cudaPos& position) {
  PitchedAddress slices{address_of(array.ptr), array.pitch, array.pitch * array.ysize};
  slices.start = slices.row(position.y, position.z) + position.x;
  return slices;
}

Extent extent_of(const cudaExtent& size) { return {size.width, size.height, size.depth}; }

// cudaMemcpy3D and cudaMemset3D keep within each row and each slice. A width beyond the pitch is
// another error.
bool leaves_array(const cudaPitchedPtr& array, const cudaPos& position, const cudaExtent& size) {
  if (extent_of(size).empty()) {
    return false;
  }
  const bool leaves_row = size.width <= array.pitch && position.x > array.pitch - size.width;
  const bool leaves_slice = array.ysize > 0 && position.y + size.height > array.ysize;
  return leaves_row || leaves_slice;
}

cudaError_t copy(Copy work, cudaMemcpyKind kind, Submission how) {
  return stream_call(how.stream, [&](Device& device, StreamId stream) {
    if (static_cast<unsigned>(kind) > cudaMemcpyDefault) {
      return cudaErrorInvalidMemcpyDirection;
    }
    work.to_device = writes_device(kind);
    work.from_device = reads_device(kind);
    work.direction = kind;
    return error_of(device.copy(stream, work, how.mode));
  });
}

cudaError_t copy_1d(const void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                    Submission how) {
  return copy(linear_copy(address_of(to), address_of(from), bytes), kind, how);
}

cudaError_t copy_3d(const cudaMemcpy3DParms* job, Submission how) {
  if (job == nullptr) {
    return set_last_error(cudaErrorInvalidValue);
  }
  if (job->srcArray != nullptr || job->dstArray != nullptr) {
    return stream_call(how.stream, [&](Device& device, StreamId stream) {
      Copy work;
      const auto error = read_array_copy(device, *job, work);
      return error != cudaSuccess ? error : error_of(device.copy(stream, work, how.mode));
    });
  }
  if (leaves_array(job->dstPtr, job->dstPos, job->extent) ||
      leaves_array(job->srcPtr, job->srcPos, job->extent)) {
    return set_last_error(cudaErrorInvalidValue);
  }
  const Copy work{.to = slices_at(job->dstPtr, job->dstPos),
                  .from = slices_at(job->srcPtr, job->srcPos),
                  .extent = extent_of(job->extent)};
  return copy(work, job->kind, how);
}

cudaError_t fill(const PitchedAddress& to, int value, const Extent& extent, Submission how) {
  return stream_call(how.stream, [&](Device& device, StreamId stream) {
    const Fill work{to, extent, static_cast<std::uint8_t>(value)};
    return error_of(device.fill(stream, work, how.mode));
  });
}

cudaError_t fill_3d(const cudaPitchedPtr& to, int value, const cudaExtent& size, Submission how) {
  if (leaves_array(to, {}, size)) {
    return set_last_error(cudaErrorInvalidValue);
  }
  return fill(slices_at(to, {}), value, extent_of(size), how);
}

// `body` takes the variable's Allocation.
template <class Body>
cudaError_t about_symbol(const void* symbol, Body body) {
  return device_call([&](Device& device) {
    const auto* const variable = process().registry.find_variable(device, symbol);
    if (variable == nullptr) {
      return cudaErrorInvalidSymbol;
    }
    return body(*variable);
  });
}

enum class SymbolAccess : std::uint8_t { read, write };

cudaError_t copy_symbol(SymbolAccess access, const void* symbol, const void* other,
                        std::size_t bytes, std::size_t offset, cudaMemcpyKind kind,
                        Submission how) {
  return about_symbol(symbol, [&](const Allocation& variable) {
    if (offset > variable.bytes || bytes > variable.bytes - offset) {
      return valid_if(bytes == 0);
    }
    const auto* const inside = pointer_to(variable.address + offset);
    const bool suits_both = kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
    if (access == SymbolAccess::write && (suits_both || kind == cudaMemcpyHostToDevice)) {
      return copy_1d(inside, other, bytes, kind, how);
    }
    if (access == SymbolAccess::read && (suits_both || kind == cudaMemcpyDeviceToHost)) {
      return copy_1d(other, inside, bytes, kind, how);
    }
    return cudaErrorInvalidMemcpyDirection;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return copy_1d(to, from, bytes, kind, synchronous);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_1d(to, from, bytes, kind, asynchronous(stream));
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                std::size_t bytes, cudaStream_t stream) {
  if (to_device != 0 || from_device != 0) {
    return set_last_error(cudaErrorInvalidDevice);
  }
  return copy_1d(to, from, bytes, cudaMemcpyDeviceToDevice, asynchronous(stream));
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           std::size_t bytes) {
  return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  const Copy work{rows_at(to, to_pitch), rows_at(from, from_pitch), {width, height}};
  return copy(work, kind, synchronous);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  const Copy work{rows_at(to, to_pitch), rows_at(from, from_pitch), {width, height}};
  return copy(work, kind, asynchronous(stream));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* job) { return copy_3d(job, synchronous); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* job, cudaStream_t stream) {
  return copy_3d(job, asynchronous(stream));
}

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return fill(rows_at(to, bytes), value, {bytes}, synchronous);
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return fill(rows_at(to, bytes), value, {bytes}, asynchronous(stream));
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width,
                         std::size_t height) {
  return fill(rows_at(to, pitch), value, {width, height}, synchronous);
}

cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  return fill(rows_at(to, pitch), value, {width, height}, asynchronous(stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent size) {
  return fill_3d(to, value, size, synchronous);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t stream) {
  return fill_3d(to, value, size, asynchronous(stream));
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return about_symbol(symbol, [&](const Allocation& variable) {
    return store(pointer, pointer_to(variable.address));
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return about_symbol(symbol,
                      [&](const Allocation& variable) { return store(bytes, variable.bytes); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                               std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(SymbolAccess::write, symbol, from, bytes, offset, kind, synchronous);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(SymbolAccess::write, symbol, from, bytes, offset, kind, asynchronous(stream));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes,
                                 std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(SymbolAccess::read, symbol, to, bytes, offset, kind, synchronous);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return copy_symbol(SymbolAccess::read, symbol, to, bytes, offset, kind, asynchronous(stream));
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
