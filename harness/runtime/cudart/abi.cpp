// Where CUDA 12 and 13 give one name different meanings. This file is compiled once for each.

#include "runtime/cudart/exports.h"

namespace twinptx::runtime::cudart {

const int abi_major = TWINPTX_CUDA_MAJOR;

extern "C" {

#if TWINPTX_CUDA_MAJOR == 12
cudaError_t cudaGetDeviceProperties_v2(void* properties, int ordinal) {
  return get_properties(properties, ordinal);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, int ordinal,
                                 cudaStream_t stream) {
  return prefetch(pointer, bytes, ordinal, stream);
}

cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, std::size_t bytes, cudaMemLocation where,
                                    unsigned /*flags*/, cudaStream_t stream) {
  return prefetch(pointer, bytes, where, stream);
}
#else
cudaError_t cudaGetDeviceProperties(void* properties, int ordinal) {
  return get_properties(properties, ordinal);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, cudaMemLocation where,
                                 unsigned /*flags*/, cudaStream_t stream) {
  return prefetch(pointer, bytes, where, stream);
}
#endif

// CUDA 13 gives the plain names to the calls that take the data of edges.
#if TWINPTX_CUDA_MAJOR == 12
#define TWINPTX_WITH_EDGE_DATA(name, suffix) name##suffix
#else
#define TWINPTX_WITH_EDGE_DATA(name, suffix) name
#endif

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaStreamGetCaptureInfo,
                                   _v3)(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                        unsigned long long* number, cudaGraph_t* graph,
                                        const cudaGraphNode_t** nodes,
                                        const cudaGraphEdgeData** data, std::size_t* count) {
  return capture_info(stream, status, number, graph, nodes, data, count);
}

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaStreamUpdateCaptureDependencies,
                                   _v2)(cudaStream_t stream, const cudaGraphNode_t* nodes,
                                        const cudaGraphEdgeData* data, std::size_t count,
                                        unsigned flags) {
  return update_capture(stream, nodes, data, count, flags);
}

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaGraphAddNode,
                                   _v2)(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, const cudaGraphEdgeData* data,
                                        std::size_t count, cudaGraphNodeParams* parameters) {
  return add_node(node, graph, after, data, count, parameters);
}

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaGraphAddDependencies,
                                   _v2)(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                        std::size_t count) {
  return add_edges(graph, from, to, data, count);
}

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaGraphRemoveDependencies,
                                   _v2)(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*data*/, std::size_t count) {
  return remove_edges(graph, from, to, count);
}

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaGraphGetEdges, _v2)(cudaGraph_t graph, cudaGraphNode_t* from,
                                                           cudaGraphNode_t* to,
                                                           cudaGraphEdgeData* data,
                                                           std::size_t* count) {
  return list_edges(graph, from, to, data, count);
}

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaGraphNodeGetDependencies,
                                   _v2)(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                        cudaGraphEdgeData* data, std::size_t* count) {
  return list_dependencies(node, nodes, data, count);
}

cudaError_t TWINPTX_WITH_EDGE_DATA(cudaGraphNodeGetDependentNodes,
                                   _v2)(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                        cudaGraphEdgeData* data, std::size_t* count) {
  return list_dependents(node, nodes, data, count);
}

#if TWINPTX_CUDA_MAJOR == 12
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* number) {
  return capture_info(stream, status, number, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                        unsigned long long* number, cudaGraph_t* graph,
                                        const cudaGraphNode_t** nodes, std::size_t* count) {
  return capture_info(stream, status, number, graph, nodes, nullptr, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, const cudaGraphNode_t* nodes,
                                                std::size_t count, unsigned flags) {
  return update_capture(stream, nodes, nullptr, count, flags);
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             std::size_t count, cudaGraphNodeParams* parameters) {
  return add_node(node, graph, after, nullptr, count, parameters);
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, std::size_t count) {
  return add_edges(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, std::size_t count) {
  return remove_edges(graph, from, to, count);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              std::size_t* count) {
  return list_edges(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         std::size_t* count) {
  return list_dependencies(node, nodes, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           std::size_t* count) {
  return list_dependents(node, nodes, nullptr, count);
}
#endif

}  // extern "C"
}  // namespace twinptx::runtime::cudart
