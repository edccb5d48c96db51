// What the calls about graphs share. Their error codes are those seen on an H200 under CUDA 13.0:
// see tests/cli/programs/graph_answers.cu.
#pragma once

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {

// The calls of copies.cpp that nodes are made with.
extern "C" {
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* job, cudaStream_t stream);
cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol);
cudaError_t cudaGetSymbolSize(std::size_t* bytes, const void* symbol);
}

inline GraphId id_of(cudaGraph_t handle) { return GraphId{address_of(handle)}; }
inline NodeId id_of(cudaGraphNode_t handle) { return NodeId{address_of(handle)}; }
inline ExecutableId id_of(cudaGraphExec_t handle) { return ExecutableId{address_of(handle)}; }
inline UserObjectId id_of(cudaUserObject_t handle) { return UserObjectId{address_of(handle)}; }

// Stores the handle of what a call has made.
template <class Handle, class Id>
cudaError_t store_handle(Handle* to, Result<Id> made) {
  return made.status == Status::success ? store(to, handle_of<Handle>(made.value))
                                        : error_of(made.status);
}

// `data` may be null. None if the arguments are not valid.
std::optional<Edges> edges_of(const cudaGraphNode_t* nodes, const cudaGraphEdgeData* data,
                              std::size_t count);
cudaGraphEdgeData api_form_of(EdgeData data);

cudaGraphNodeType type_of(const Action& action);

// Runs a call about a node of that type, or of any for cudaGraphNodeTypeCount. `body` takes the
// Device and the Node.
template <class Body>
cudaError_t about_node(cudaGraphNode_t handle, cudaGraphNodeType type, Body body) {
  return device_call([&](Device& device) {
    auto* const node = device.graphs().find(id_of(handle));
    if (node == nullptr || (type != cudaGraphNodeTypeCount && type != type_of(node->action))) {
      return cudaErrorInvalidValue;
    }
    return body(device, *node);
  });
}

// What cudaGraphNodeSetParams and cudaGraphExecNodeSetParams do.
cudaError_t set_node(cudaGraphNode_t handle, const cudaGraphNodeParams& parameters);
cudaError_t set_node(cudaGraphExec_t executable, cudaGraphNode_t handle,
                     const cudaGraphNodeParams& parameters);

// The tracer's, for one launch. Defined with the other hooks.
GraphObservers graph_observers();

}  // namespace twinptx::runtime::cudart
