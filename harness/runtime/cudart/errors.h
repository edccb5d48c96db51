// The runtime API's error codes: what the core's statuses become, and each thread's last error.
#pragma once

#include <driver_types.h>

#include "runtime/core/status.h"

namespace twinptx::runtime::cudart {

cudaError_t error_of(Status status);
const char* error_message(cudaError_t code);

// Keeps an error for cudaGetLastError, and returns it.
cudaError_t set_last_error(cudaError_t code);

}  // namespace twinptx::runtime::cudart
