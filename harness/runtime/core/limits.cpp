#include "runtime/core/limits.h"

namespace twinptx::runtime {

Limits::Limits(emulator::Device& gpu, const Properties& properties)
    : gpu_(gpu),
      values_{{Limit::stack_bytes, 1024},
              {Limit::printf_buffer_bytes, 1 << 20},
              {Limit::heap_bytes, gpu.settings().heap_bytes},
              {Limit::pending_launches, 2048},
              {Limit::l2_fetch_bytes, 64},
              {Limit::persisting_l2_bytes, 0}} {
  // From Hopper on, a kernel cannot wait for the kernels that it has launched.
  if (properties.capability < 90) {
    values_[Limit::sync_depth] = 2;
  }
}

Result<std::size_t> Limits::get(Limit limit) const {
  if (!values_.contains(limit)) {
    return {Status::unsupported_limit};
  }
  return {Status::success, values_.at(limit)};
}

Status Limits::set(Limit limit, std::size_t value) {
  if (!values_.contains(limit)) {
    return Status::unsupported_limit;
  }
  values_[limit] = value;
  if (limit == Limit::heap_bytes) {
    gpu_.settings().heap_bytes = value;
  }
  if (auto& bytes = gpu_.settings().open_stack_bytes; limit == Limit::stack_bytes) {
    bytes = std::clamp<std::uint64_t>(value, bytes, gpu_.settings().stack_limit_bytes / 2);
  }
  return Status::success;
}

}  // namespace twinptx::runtime
