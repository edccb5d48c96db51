// The `extra` list of cuLaunchKernel, which may hold all of a kernel's arguments in one buffer.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <optional>
#include <string_view>

#include "runtime/common/address.h"

namespace twinptx::runtime {

// Empty if the list names no buffer. None if it is malformed.
inline std::optional<std::string_view> launch_buffer(void** extra) {
  const char* start = nullptr;
  const std::size_t* bytes = nullptr;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    if (address_of(extra[0]) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      start = static_cast<const char*>(extra[1]);
    } else if (address_of(extra[0]) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) {
      bytes = static_cast<const std::size_t*>(extra[1]);
    } else {
      return std::nullopt;
    }
  }
  if (bytes == nullptr || *bytes == 0) {
    return std::string_view();
  }
  if (start == nullptr) {
    return std::nullopt;
  }
  return std::string_view(start, *bytes);
}

}  // namespace twinptx::runtime
