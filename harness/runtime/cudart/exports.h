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

// These are in CUDA 13's form, which CUDA 12 has under names that end in _v2 or _v3.
cudaError_t capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status,
                         unsigned long long* number, cudaGraph_t* graph,
                         const cudaGraphNode_t** nodes, const cudaGraphEdgeData** data,
                         std::size_t* count);
cudaError_t update_capture(cudaStream_t handle, const cudaGraphNode_t* nodes,
                           const cudaGraphEdgeData* data, std::size_t count, unsigned flags);
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                     const cudaGraphEdgeData* data, std::size_t count,
                     cudaGraphNodeParams* parameters);
cudaError_t add_edges(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                      const cudaGraphEdgeData* data, std::size_t count);
cudaError_t remove_edges(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                         std::size_t count);
cudaError_t list_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                       cudaGraphEdgeData* data, std::size_t* count);
cudaError_t list_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                              std::size_t* count);
cudaError_t list_dependents(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                            std::size_t* count);

}  // namespace twinptx::runtime::cudart
