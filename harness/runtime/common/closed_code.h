// Keeps NVIDIA's closed libraries off the emulator. Each refusal throws an Error that names one.
#pragma once

namespace twinptx::runtime {

// If the call in progress comes from such a library.
void refuse_closed_caller();
// If the address lies in one.
void refuse_closed_code(const void* address);
// For a caller of the driver's undocumented interface, which is such a library or a CUDA runtime
// that was linked in statically.
[[noreturn]] void refuse_private_caller();

// Whether the call comes from NVRTC or its kin. They look for a driver only to use its cache.
bool is_called_by_compiler();

}  // namespace twinptx::runtime
