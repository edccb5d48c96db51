// What abi.cpp and unsupported.cpp, which are compiled on their own, share with the rest.
#pragma once

#include <driver_types.h>

#include <cstddef>

namespace twinptx::runtime::cudart {

extern const int abi_major;  // 12 or 13: whose libcudart this is

// Set during the calls of a program built with `--default-stream per-thread`.
extern thread_local bool default_is_per_thread;

// Set while the driver API makes calls of the runtime, which then leave the thread's context and
// its last error alone.
extern thread_local bool is_in_driver_call;

// Ends the program, since the emulator lacks this function of the API.
[[noreturn]] void refuse_call(const char* name);

// cudaGetDeviceProperties, in the layout of this library's CUDA version.
cudaError_t get_properties(void* properties, int ordinal);

// cudaMemPrefetchAsync. Memory is never anywhere else, so only the arguments are checked.
cudaError_t prefetch(const void* pointer, std::size_t bytes, int ordinal, cudaStream_t stream);
cudaError_t prefetch(const void* pointer, std::size_t bytes, cudaMemLocation where,
                     cudaStream_t stream);

}  // namespace twinptx::runtime::cudart
