// Copies and fills, of one to three dimensions, and those that name a variable.

#include "cudart/runtime/runtime.h"

namespace twinptx::cudart {
namespace {

// One side of a copy or fill.
struct Box {
  emulator::Address start = 0;
  std::size_t pitch = 0;
  std::size_t slice_bytes = 0;

  [[nodiscard]] emulator::Address row(std::size_t y, std::size_t z) const {
    return start + (y * pitch) + (z * slice_bytes);
  }
};

Box flat(const void* pointer, std::size_t pitch) { return {address_of(pointer), pitch}; }

Box box_at(const cudaPitchedPtr& array, const cudaPos& position) {
  const Box whole{address_of(array.ptr), array.pitch, array.pitch * array.ysize};
  return {whole.row(position.y, position.z) + position.x, whole.pitch, whole.slice_bytes};
}

bool is_empty(const cudaExtent& size) {
  return size.width == 0 || size.height == 0 || size.depth == 0;
}

// Whether the box lies within one allocation, or, if it may, in the host's plain memory.
bool is_reachable(const Box& box, const cudaExtent& size, bool may_be_plain) {
  const auto* const home = context().device.find_allocation(box.start);
  if (home == nullptr) {
    return may_be_plain && box.start != 0;
  }
  using Wide = unsigned __int128;
  const auto span = (Wide{size.depth - 1} * box.slice_bytes) + (Wide{size.height - 1} * box.pitch);
  return span + size.width <= home->address + home->bytes - box.start;
}

// Stops at the first row for which `body` returns false.
template <class Body>
cudaError_t for_each_row(const cudaExtent& size, Body body) {
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y) {
      if (!body(y, z)) {
        return cudaErrorInvalidValue;
      }
    }
  }
  return cudaSuccess;
}

bool is_host_memory(emulator::Address address) {
  const auto* const home = context().device.find_allocation(address);
  return home == nullptr || home->kind == emulator::MemoryKind::pinned ||
         home->kind == emulator::MemoryKind::registered ||
         home->kind == emulator::MemoryKind::managed;
}

// The stream of a call whose name ends in Async. The others use the default stream.
using Async = std::optional<cudaStream_t>;

// The "API synchronization behavior" of the runtime's manual.
bool host_waits(const Box& to, const Box& from, const Async& async) {
  return async ? context().device.find_allocation(to.start) == nullptr
               : is_host_memory(to.start) || is_host_memory(from.start);
}

cudaError_t copy(const Box& to, const Box& from, const cudaExtent& size, cudaMemcpyKind kind,
                 const Async& async) {
  return stream_call(async.value_or(nullptr), [&](Context& context, emulator::Stream stream) {
    if (static_cast<unsigned>(kind) > cudaMemcpyDefault) {
      return cudaErrorInvalidMemcpyDirection;
    }
    if (is_empty(size)) {
      return cudaSuccess;
    }
    if (size.width > std::min(to.pitch, from.pitch)) {
      return cudaErrorInvalidPitchValue;
    }
    const bool on_device = kind == cudaMemcpyDeviceToDevice;
    if (!is_reachable(to, size, !on_device && kind != cudaMemcpyHostToDevice) ||
        !is_reachable(from, size, !on_device && kind != cudaMemcpyDeviceToHost)) {
      return cudaErrorInvalidValue;
    }
    const auto status = for_each_row(size, [&](std::size_t y, std::size_t z) {
      return context.device.copy(to.row(y, z), from.row(y, z), size.width, stream);
    });
    if (status != cudaSuccess || !host_waits(to, from, async)) {
      return status;
    }
    context.device.synchronize(context.device.record(stream));
    return after_waiting();
  });
}

cudaError_t copy_bytes(const void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                       const Async& async) {
  return copy(flat(to, bytes), flat(from, bytes), {bytes, 1, 1}, kind, async);
}

cudaError_t copy_box(const cudaMemcpy3DParms* job, const Async& async) {
  if (job == nullptr || job->srcArray != nullptr || job->dstArray != nullptr) {
    return remember(cudaErrorInvalidValue);  // no array can have been made
  }
  return copy(box_at(job->dstPtr, job->dstPos), box_at(job->srcPtr, job->srcPos), job->extent,
              job->kind, async);
}

cudaError_t fill(const Box& to, int value, const cudaExtent& size, const Async& async) {
  return stream_call(async.value_or(nullptr), [&](Context& context, emulator::Stream stream) {
    if (is_empty(size) || size.width > to.pitch || !is_reachable(to, size, false)) {
      return valid_if(is_empty(size));
    }
    const auto status = for_each_row(size, [&](std::size_t y, std::size_t z) {
      return context.device.fill(to.row(y, z), static_cast<std::uint8_t>(value), size.width,
                                 stream);
    });
    if (!async && is_host_memory(to.start)) {
      context.device.synchronize(context.device.record(stream));
    }
    return status;
  });
}

// `body` takes the variable's allocation.
template <class Body>
cudaError_t about_symbol(const void* symbol, Body body) {
  return device_call([&](Context& context) {
    const auto* const variable = context.modules.variable(symbol);
    return variable ? body(*variable) : cudaErrorInvalidSymbol;
  });
}

// `natural` is cudaMemcpyHostToDevice if the variable is written, and the reverse if it is read.
cudaError_t copy_symbol(const void* symbol, const void* other, std::size_t bytes,
                        std::size_t offset, cudaMemcpyKind kind, cudaMemcpyKind natural,
                        const Async& async) {
  return about_symbol(symbol, [&](const emulator::Allocation& variable) {
    if (offset > variable.bytes || bytes > variable.bytes - offset) {
      return cudaErrorInvalidValue;
    }
    if (kind != natural && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault) {
      return cudaErrorInvalidMemcpyDirection;
    }
    const auto* const inside = pointer_to(variable.address + offset);
    return natural == cudaMemcpyHostToDevice ? copy_bytes(inside, other, bytes, kind, async)
                                             : copy_bytes(other, inside, bytes, kind, async);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return copy_bytes(to, from, bytes, kind, {});
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_bytes(to, from, bytes, kind, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                std::size_t bytes, cudaStream_t stream) {
  return to_device != 0 || from_device != 0
             ? remember(cudaErrorInvalidDevice)
             : copy_bytes(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           std::size_t bytes) {
  return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy(flat(to, to_pitch), flat(from, from_pitch), {width, height, 1}, kind, {});
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(flat(to, to_pitch), flat(from, from_pitch), {width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* job) { return copy_box(job, {}); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* job, cudaStream_t stream) {
  return copy_box(job, stream);
}

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return fill(flat(to, bytes), value, {bytes, 1, 1}, {});
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return fill(flat(to, bytes), value, {bytes, 1, 1}, stream);
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width,
                         std::size_t height) {
  return fill(flat(to, pitch), value, {width, height, 1}, {});
}

cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  return fill(flat(to, pitch), value, {width, height, 1}, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent size) {
  return fill(box_at(to, {}), value, size, {});
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t stream) {
  return fill(box_at(to, {}), value, size, stream);
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return about_symbol(symbol, [&](const emulator::Allocation& variable) {
    return answer(pointer, pointer_to(variable.address));
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return about_symbol(
      symbol, [&](const emulator::Allocation& variable) { return answer(bytes, variable.bytes); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes,
                               std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(symbol, from, bytes, offset, kind, cudaMemcpyHostToDevice, {});
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(symbol, from, bytes, offset, kind, cudaMemcpyHostToDevice, stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes,
                                 std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(symbol, to, bytes, offset, kind, cudaMemcpyDeviceToHost, {});
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return copy_symbol(symbol, to, bytes, offset, kind, cudaMemcpyDeviceToHost, stream);
}

}  // extern "C"
}  // namespace twinptx::cudart
