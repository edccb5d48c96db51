// Copies to, from and between arrays.

#include "runtime/cudart/arrays.h"

namespace twinptx::runtime::cudart {
namespace {

// One side of a copy of up to two dimensions: a place in an array, or else in memory.
struct FlatSide {
  std::optional<cudaArray_const_t> array;
  std::size_t x_bytes = 0;
  std::size_t y = 0;
  const void* memory = nullptr;
  std::size_t pitch = 0;
};

FlatSide in_memory(const void* memory, std::size_t pitch = 0) {
  return {.memory = memory, .pitch = pitch};
}

struct FlatCopy {
  FlatSide to;
  FlatSide from;
  cudaMemcpyKind kind = cudaMemcpyDefault;
  std::optional<cudaStream_t> stream;  // of an asynchronous one
};

bool suits_arrays(cudaMemcpyKind kind, bool to_array, bool from_array) {
  return kind == cudaMemcpyDefault ||
         ((!to_array || writes_device(kind)) && (!from_array || reads_device(kind)));
}

// `plan` takes the two arrays, either of which may be null, and gives the pieces of the copy, or
// nothing if it leaves one.
template <class Plan>
cudaError_t copy_flat(const FlatCopy& job, const Plan& plan) {
  return stream_call(job.stream.value_or(nullptr), [&](Device& device, StreamId stream) {
    if (!suits_arrays(job.kind, job.to.array.has_value(), job.from.array.has_value())) {
      return cudaErrorInvalidMemcpyDirection;
    }
    const auto* const to = device.arrays().find(array_id(job.to.array.value_or(nullptr)));
    const auto* const from = device.arrays().find(array_id(job.from.array.value_or(nullptr)));
    if ((job.to.array && to == nullptr) || (job.from.array && from == nullptr)) {
      return cudaErrorInvalidResourceHandle;
    }
    auto pieces = plan(to, from);
    if (!pieces) {
      return cudaErrorInvalidValue;
    }
    const auto mode = job.stream ? CallMode::asynchronous : CallMode::synchronous;
    for (auto& piece : *pieces) {
      piece.to_device = writes_device(job.kind);
      piece.from_device = reads_device(job.kind);
      if (const auto status = device.copy(stream, piece, mode); status != Status::success) {
        return error_of(status);
      }
    }
    return cudaSuccess;
  });
}

cudaError_t copy_rectangle(const FlatCopy& job, std::size_t width_bytes, std::size_t height) {
  const Extent extent{width_bytes, height};
  const auto rows_of = [&](const FlatSide& side, const Array* array) {
    if (array != nullptr) {
      return array->box_at({side.x_bytes, side.y, 0}, extent);
    }
    const auto pitch = side.pitch == 0 && height == 1 ? width_bytes : side.pitch;
    return std::optional<PitchedAddress>({address_of(side.memory), pitch});
  };
  return copy_flat(job, [&](const Array* to, const Array* from) {
    const auto target = rows_of(job.to, to);
    const auto source = rows_of(job.from, from);
    return target && source ? std::optional(std::vector{Copy{*target, *source, extent}})
                            : std::nullopt;
  });
}

cudaError_t copy_running(const FlatCopy& job, std::size_t bytes) {
  const auto side_of = [](const FlatSide& side, const Array* array) -> std::optional<RunningSide> {
    if (array == nullptr) {
      return RunningSide{nullptr, address_of(side.memory)};
    }
    if (!array->box_at({side.x_bytes, side.y, 0}, {1})) {
      return std::nullopt;
    }
    return RunningSide{array, side.y * array->row_bytes() + side.x_bytes};
  };
  return copy_flat(job, [&](const Array* to, const Array* from) {
    const auto target = side_of(job.to, to);
    const auto source = side_of(job.from, from);
    return target && source ? running_copies(*target, *source, bytes) : std::nullopt;
  });
}

// A pitch or a height that nothing steps by may be 0.
cudaError_t read_memory_side(const cudaPitchedPtr& memory, const cudaPos& place,
                             const Extent& extent, PitchedAddress& rows) {
  const bool has_rows = extent.height > 1 || extent.depth > 1;
  const auto pitch = memory.pitch == 0 && !has_rows ? place.x + extent.width_bytes : memory.pitch;
  if (extent.depth > 1 && memory.ysize < extent.height) {
    return cudaErrorInvalidPitchValue;
  }
  rows = {address_of(memory.ptr), pitch, pitch * memory.ysize};
  rows.start = rows.row(place.y, place.z) + place.x;
  const bool leaves_slice = memory.ysize > 0 && place.y + extent.height > memory.ysize;
  return valid_if(place.x + extent.width_bytes <= pitch && !leaves_slice);
}

cudaError_t read_box_side(const Array* array, const cudaPitchedPtr& memory, const cudaPos& place,
                          const Extent& extent, PitchedAddress& rows) {
  if (array == nullptr) {
    return read_memory_side(memory, place, extent, rows);
  }
  const auto box = array->box_at({place.x, place.y, place.z}, extent);
  rows = box.value_or(PitchedAddress{});
  return valid_if(box && memory.ptr == nullptr);
}

}  // namespace

// Widths count texels here, and so does x, in plain memory too.
cudaError_t read_array_copy(Device& device, const cudaMemcpy3DParms& job, Copy& work) {
  const auto* const to = device.arrays().find(array_id(job.dstArray));
  const auto* const from = device.arrays().find(array_id(job.srcArray));
  if ((job.dstArray != nullptr && to == nullptr) || (job.srcArray != nullptr && from == nullptr)) {
    return cudaErrorInvalidResourceHandle;
  }
  if (static_cast<unsigned>(job.kind) > cudaMemcpyDefault) {
    return cudaErrorInvalidMemcpyDirection;
  }
  const auto bytes = (to != nullptr ? to : from)->shape.format.bytes();
  const bool has_direction =
      job.kind == cudaMemcpyHostToHost || suits_arrays(job.kind, to != nullptr, from != nullptr);
  if (!has_direction || (from != nullptr && from->shape.format.bytes() != bytes)) {
    return cudaErrorInvalidValue;
  }
  work = {.extent = {job.extent.width * bytes, job.extent.height, job.extent.depth},
          .to_device = writes_device(job.kind),
          .from_device = reads_device(job.kind)};
  if (work.extent.empty()) {
    return cudaSuccess;
  }
  const auto in_bytes = [&](const cudaPos& place) {
    return cudaPos{place.x * bytes, place.y, place.z};
  };
  const auto error = read_box_side(from, job.srcPtr, in_bytes(job.srcPos), work.extent, work.from);
  return error != cudaSuccess
             ? error
             : read_box_side(to, job.dstPtr, in_bytes(job.dstPos), work.extent, work.to);
}

extern "C" {

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                                std::size_t pitch, std::size_t width, std::size_t height,
                                cudaMemcpyKind kind) {
  return copy_rectangle({{to, x, y}, in_memory(from, pitch), kind}, width, height);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                                     std::size_t pitch, std::size_t width, std::size_t height,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rectangle({{to, x, y}, in_memory(from, pitch), kind, stream}, width, height);
}

cudaError_t cudaMemcpy2DFromArray(void* to, std::size_t pitch, cudaArray_const_t from,
                                  std::size_t x, std::size_t y, std::size_t width,
                                  std::size_t height, cudaMemcpyKind kind) {
  return copy_rectangle({in_memory(to, pitch), {from, x, y}, kind}, width, height);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, std::size_t pitch, cudaArray_const_t from,
                                       std::size_t x, std::size_t y, std::size_t width,
                                       std::size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_rectangle({in_memory(to, pitch), {from, x, y}, kind, stream}, width, height);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, std::size_t to_x, std::size_t to_y,
                                     cudaArray_const_t from, std::size_t from_x, std::size_t from_y,
                                     std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy_rectangle({{to, to_x, to_y}, {from, from_x, from_y}, kind}, width, height);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                              std::size_t bytes, cudaMemcpyKind kind) {
  return copy_running({{to, x, y}, in_memory(from), kind}, bytes);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, std::size_t x, std::size_t y, const void* from,
                                   std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_running({{to, x, y}, in_memory(from), kind, stream}, bytes);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, std::size_t x, std::size_t y,
                                std::size_t bytes, cudaMemcpyKind kind) {
  return copy_running({in_memory(to), {from, x, y}, kind}, bytes);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, std::size_t x, std::size_t y,
                                     std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_running({in_memory(to), {from, x, y}, kind, stream}, bytes);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, std::size_t to_x, std::size_t to_y,
                                   cudaArray_const_t from, std::size_t from_x, std::size_t from_y,
                                   std::size_t bytes, cudaMemcpyKind kind) {
  return copy_running({{to, to_x, to_y}, {from, from_x, from_y}, kind}, bytes);
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
