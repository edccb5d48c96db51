// Device memory that processes share. Each has an emulator of its own, so races between them are
// not seen, and such memory counts as written.
#pragma once

#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {

// Stores a new file descriptor, as an int.
cudaError_t export_descriptor(void* to, const SharedPages& pages);
// The descriptor stands in the place of a pointer. Null unless export_descriptor made it.
std::shared_ptr<SharedPages> import_descriptor(const void* descriptor);

}  // namespace twinptx::runtime::driver
