// How a call to the core ends. Each CUDA API turns these into its own error codes.
#pragma once

#include <cstdint>

namespace twinptx::runtime {

enum class Status : std::uint8_t {
  success,
  // The call would make the host wait for work that cannot be done yet. It has had no effect, and
  // can be made again.
  not_ready,

  // The call was refused, and the device goes on working.
  invalid_value,
  invalid_handle,
  invalid_pitch,
  invalid_configuration,  // a grid or block that no kernel may have
  invalid_cluster,        // see clusters.h
  out_of_memory,
  out_of_registers,
  cooperative_launch_too_large,
  already_registered,
  not_registered,
  unsupported_limit,
  not_supported,
  illegal_state,
  update_failed,  // of a graph

  // Likewise, because of a capture: see captures.h.
  capture_unsupported,
  capture_invalidated,
  capture_merge,
  capture_unmatched,
  capture_unjoined,
  capture_isolation,
  capture_implicit,
  captured_event,
  capture_wrong_thread,

  // A kernel has faulted. These are sticky: see Device::sticky_error.
  illegal_address,
  misaligned_address,
  illegal_instruction,
  stack_overflow,
  assertion,
  trap,
  deadlock,
  device_unavailable,  // what is left of a fault after a reset
};

inline constexpr int status_count = static_cast<int>(Status::device_unavailable) + 1;

// `value` is zero unless the call succeeded.
template <class T>
struct Result {
  Status status = Status::success;
  T value{};
};

}  // namespace twinptx::runtime
