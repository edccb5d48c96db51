// Copies and fills, of one to three dimensions, and those that name a variable.

#include "runtime/cudart/runtime.h"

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

// cudaMemcpy3D and cudaMemset3D keep within each row and each slice.
bool leaves_array(const cudaPitchedPtr& array, const cudaPos& position, const cudaExtent& size) {
  return (size.width <= array.pitch && position.x > array.pitch - size.width) ||
         (array.ysize > 0 && position.y + size.height > array.ysize);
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
  const bool fits = span + size.width <= home->address + home->bytes - box.start;
  if (!fits) {
    note_overrun(fmt::format("a copy or fill of {} bytes at offset {} leaves its allocation of {}",
                             span + size.width, box.start - home->address, home->bytes));
  }
  return fits;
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

enum class Home : std::uint8_t { pageable, pinned, managed, device };

Home home_of(const Box& box) {
  const auto* const allocation = context().device.find_allocation(box.start);
  if (allocation == nullptr) {
    return Home::pageable;
  }
  if (allocation->kind == emulator::MemoryKind::pinned ||
      allocation->kind == emulator::MemoryKind::registered) {
    return Home::pinned;
  }
  return allocation->kind == emulator::MemoryKind::managed ? Home::managed : Home::device;
}

// The stream of a call whose name ends in Async. The others use the default stream.
using Async = std::optional<cudaStream_t>;

// The "API synchronization behavior" of the runtime's manual, and where that leaves a choice, an
// H200's: see tests/cli/programs/host_waits.cu.
bool host_waits(Home to, Home from, const Async& async) {
  return async ? to == Home::pageable || (to == Home::pinned && from <= Home::pinned)
               : to != Home::device || from != Home::device;
}

// cudaMemcpy from pageable memory waits for its stream, and returns with the data still on its way.
// On an H200, a kernel in a non-blocking stream then read old data in 98 of 100 tries at 1 MiB, and
// never at 64 KiB or less.
bool outlasts_call(Home to, Home from, const cudaExtent& size) {
  return to == Home::device && from == Home::pageable &&
         size.width * size.height * size.depth > 64 << 10;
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
      return size.height == 1 ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue;
    }
    const bool on_device = kind == cudaMemcpyDeviceToDevice;
    if (!is_reachable(to, size, !on_device && kind != cudaMemcpyHostToDevice) ||
        !is_reachable(from, size, !on_device && kind != cudaMemcpyDeviceToHost)) {
      return cudaErrorInvalidValue;
    }
    const auto earlier_work = context.device.record(stream);
    const auto status = for_each_row(size, [&](std::size_t y, std::size_t z) {
      return context.device.copy(to.row(y, z), from.row(y, z), size.width, stream);
    });
    if (status != cudaSuccess || !host_waits(home_of(to), home_of(from), async)) {
      return status;
    }
    context.device.synchronize(outlasts_call(home_of(to), home_of(from), size)
                                   ? earlier_work
                                   : context.device.record(stream));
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
  if (!is_empty(job->extent) && (leaves_array(job->dstPtr, job->dstPos, job->extent) ||
                                 leaves_array(job->srcPtr, job->srcPos, job->extent))) {
    return remember(cudaErrorInvalidValue);
  }
  return copy(box_at(job->dstPtr, job->dstPos), box_at(job->srcPtr, job->srcPos), job->extent,
              job->kind, async);
}

cudaError_t fill(const Box& to, int value, const cudaExtent& size, const Async& async) {
  return stream_call(async.value_or(nullptr), [&](Context& context, emulator::Stream stream) {
    const bool rows_overlap = size.width > to.pitch && (size.height > 1 || size.depth > 1);
    if (is_empty(size) || rows_overlap || !is_reachable(to, size, false)) {
      return valid_if(is_empty(size));
    }
    const auto status = for_each_row(size, [&](std::size_t y, std::size_t z) {
      return context.device.fill(to.row(y, z), static_cast<std::uint8_t>(value), size.width,
                                 stream);
    });
    if (!async && home_of(to) != Home::device) {
      context.device.synchronize(context.device.record(stream));
    }
    return status;
  });
}

cudaError_t fill_box(const cudaPitchedPtr& to, int value, const cudaExtent& size,
                     const Async& async) {
  return !is_empty(size) && leaves_array(to, {}, size) ? remember(cudaErrorInvalidValue)
                                                       : fill(box_at(to, {}), value, size, async);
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
      return valid_if(bytes == 0);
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
  return fill_box(to, value, size, {});
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t stream) {
  return fill_box(to, value, size, stream);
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
