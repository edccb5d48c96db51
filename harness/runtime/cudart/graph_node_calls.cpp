// The calls that add, change and read a node of one type. The first two kinds only put their
// arguments in the general form.

#include <cstring>

#include "runtime/cudart/graphs.h"
#include "support/error.h"

namespace twinptx::runtime::cudart {

namespace {

// The general form, unless the arguments have none.
struct NodeRequest {
  cudaGraphNodeParams parameters{};
  cudaError_t error = cudaSuccess;
};

NodeRequest refused_request(cudaError_t error) { return {.error = set_last_error(error)}; }

// Each type's own struct has the layout of its member of the general form.
template <class Member>
NodeRequest request_of(cudaGraphNodeType type, const Member* given) {
  if (given == nullptr) {
    return refused_request(cudaErrorInvalidValue);
  }
  NodeRequest request{{type}};
  std::memcpy(request.parameters.reserved1, static_cast<const void*>(given), sizeof(Member));
  return request;
}

NodeRequest kernel_request(const cudaKernelNodeParams* given) {
  return request_of(cudaGraphNodeTypeKernel, given);
}
NodeRequest fill_request(const cudaMemsetParams* given) {
  return request_of(cudaGraphNodeTypeMemset, given);
}
NodeRequest host_request(const cudaHostNodeParams* given) {
  return request_of(cudaGraphNodeTypeHost, given);
}

NodeRequest handle_request(cudaGraphNodeType type, const void* handle) {
  const auto address = address_of(handle);
  return request_of(type, &address);
}
NodeRequest record_request(cudaEvent_t event) {
  return handle_request(cudaGraphNodeTypeEventRecord, event);
}
NodeRequest wait_request(cudaEvent_t event) {
  return handle_request(cudaGraphNodeTypeWaitEvent, event);
}

NodeRequest copy_request(const cudaMemcpy3DParms* given) {
  if (given == nullptr) {
    return refused_request(cudaErrorInvalidValue);
  }
  const cudaMemcpyNodeParams copy{.copyParams = *given};
  return request_of(cudaGraphNodeTypeMemcpy, &copy);
}

NodeRequest linear_request(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const cudaMemcpy3DParms job{.srcPtr = {pointer_to(address_of(from))},
                              .dstPtr = {to},
                              .extent = {bytes, 1, 1},
                              .kind = kind};
  return copy_request(&job);
}

// `request` takes the address within the variable.
template <class Request>
NodeRequest symbol_request(const void* symbol, std::size_t bytes, std::size_t offset,
                           Request request) {
  void* start = nullptr;
  std::size_t size = 0;
  if (const auto error = cudaGetSymbolAddress(&start, symbol); error != cudaSuccess) {
    return refused_request(error);
  }
  cudaGetSymbolSize(&size, symbol);
  if (offset > size || bytes > size - offset) {
    return refused_request(cudaErrorInvalidValue);
  }
  return request(pointer_to(address_of(start) + offset));
}

NodeRequest to_symbol_request(const void* symbol, const void* from, std::size_t bytes,
                              std::size_t offset, cudaMemcpyKind kind) {
  return symbol_request(symbol, bytes, offset,
                        [&](void* to) { return linear_request(to, from, bytes, kind); });
}

NodeRequest from_symbol_request(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                cudaMemcpyKind kind) {
  return symbol_request(symbol, bytes, offset,
                        [&](void* from) { return linear_request(to, from, bytes, kind); });
}

cudaError_t add_requested(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                          std::size_t count, NodeRequest request) {
  return request.error == cudaSuccess
             ? add_node(node, graph, after, nullptr, count, &request.parameters)
             : request.error;
}

template <class... Handles>
cudaError_t set_requested(const NodeRequest& request, Handles... handles) {
  return request.error == cudaSuccess ? set_node(handles..., request.parameters) : request.error;
}

// Of a captured copy. One row has no pitch.
cudaMemcpy3DParms job_of(const Copy& copy) {
  const auto& [width, height, depth] = copy.extent;
  const auto side_of = [&](const PitchedAddress& side) {
    const auto pitch = height * depth == 1 ? 0 : side.row_pitch;
    return cudaPitchedPtr{pointer_to(side.start), pitch, 0,
                          pitch == 0 ? 0 : side.slice_pitch / pitch};
  };
  return {.srcPtr = side_of(copy.from),
          .dstPtr = side_of(copy.to),
          .extent = {width, height, depth},
          .kind = static_cast<cudaMemcpyKind>(copy.direction)};
}

}  // namespace

extern "C" {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TWINPTX_LIST(...) __VA_ARGS__
// The calls that add a node, change it, and change it in an executable.
#define TWINPTX_NODE_CALLS(added, changed, parameters, request)                        \
  cudaError_t cudaGraphAdd##added(cudaGraphNode_t* node, cudaGraph_t graph,            \
                                  const cudaGraphNode_t* after, std::size_t count,     \
                                  TWINPTX_LIST parameters) {                           \
    return add_requested(node, graph, after, count, request);                          \
  }                                                                                    \
  cudaError_t cudaGraph##changed(cudaGraphNode_t node, TWINPTX_LIST parameters) {      \
    return set_requested(request, node);                                               \
  }                                                                                    \
  cudaError_t cudaGraphExec##changed(cudaGraphExec_t executable, cudaGraphNode_t node, \
                                     TWINPTX_LIST parameters) {                        \
    return set_requested(request, executable, node);                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
TWINPTX_NODE_CALLS(KernelNode, KernelNodeSetParams, (const cudaKernelNodeParams* given),
    kernel_request(given))
TWINPTX_NODE_CALLS(MemsetNode, MemsetNodeSetParams, (const cudaMemsetParams* given),
    fill_request(given))
TWINPTX_NODE_CALLS(HostNode, HostNodeSetParams, (const cudaHostNodeParams* given),
    host_request(given))
TWINPTX_NODE_CALLS(EventRecordNode, EventRecordNodeSetEvent, (cudaEvent_t event),
    record_request(event))
TWINPTX_NODE_CALLS(EventWaitNode, EventWaitNodeSetEvent, (cudaEvent_t event), wait_request(event))
TWINPTX_NODE_CALLS(MemcpyNode, MemcpyNodeSetParams, (const cudaMemcpy3DParms* given),
    copy_request(given))
TWINPTX_NODE_CALLS(MemcpyNode1D, MemcpyNodeSetParams1D,
    (void* to, const void* from, size_t bytes, cudaMemcpyKind kind),
    linear_request(to, from, bytes, kind))
TWINPTX_NODE_CALLS(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
    (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind),
    to_symbol_request(symbol, from, bytes, offset, kind))
TWINPTX_NODE_CALLS(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
    (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
    from_symbol_request(to, symbol, bytes, offset, kind))
// clang-format on

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, const cudaGraphNodeParams* given) {
  return given == nullptr ? set_last_error(cudaErrorInvalidValue) : set_node(node, *given);
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       const cudaGraphNodeParams* given) {
  return given == nullptr ? set_last_error(cudaErrorInvalidValue)
                          : set_node(executable, node, *given);
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, std::size_t count) {
  return add_requested(node, graph, after, count, {{cudaGraphNodeTypeEmpty}});
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, std::size_t count,
                                       cudaGraph_t child) {
  return add_requested(node, graph, after, count, handle_request(cudaGraphNodeTypeGraph, child));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return set_requested(handle_request(cudaGraphNodeTypeGraph, child), executable, node);
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, std::size_t count,
                                    void* pointer) {
  return add_requested(node, graph, after, count,
                       handle_request(cudaGraphNodeTypeMemFree, pointer));
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, std::size_t count,
                                     cudaMemAllocNodeParams* given) {
  auto request = request_of(cudaGraphNodeTypeMemAlloc, given);
  if (request.error != cudaSuccess) {
    return request.error;
  }
  const auto error = add_node(node, graph, after, nullptr, count, &request.parameters);
  given->dptr = request.parameters.alloc.dptr;
  return error;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t handle, cudaGraphNodeType* type) {
  return about_node(handle, cudaGraphNodeTypeCount,
                    [&](Device&, const Node& node) { return store(type, type_of(node.action)); });
}

// The arguments that it points to are the node's own.
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* parameters) {
  return about_node(handle, cudaGraphNodeTypeKernel, [&](Device& device, Node& node) {
    auto& launch = std::get<Launch>(std::get<Work>(node.action));
    const auto& kernel = *device.modules().find_kernel(launch.kernel);
    if (!node.parameters.has_value()) {
      node.parameters = std::vector<void*>();
    }
    auto& arguments = std::any_cast<std::vector<void*>&>(node.parameters);
    arguments.clear();
    for (const auto& parameter : kernel.info.parameters) {
      arguments.push_back(&launch.parameters[parameter.offset]);
    }
    const auto size_of = [](const emulator::Dim3& size) { return dim3(size[0], size[1], size[2]); };
    const auto& configuration = launch.configuration;
    return store(parameters,
                 cudaKernelNodeParams{
                     pointer_to(address_of(process().registry.host_function_of(kernel))),
                     size_of(configuration.grid), size_of(configuration.block),
                     static_cast<unsigned>(configuration.dynamic_shared_bytes), arguments.data()});
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t handle, cudaMemcpy3DParms* parameters) {
  return about_node(handle, cudaGraphNodeTypeMemcpy, [&](Device&, const Node& node) {
    if (const auto* const given = std::any_cast<cudaMemcpy3DParms>(&node.parameters)) {
      return store(parameters, *given);
    }
    const auto* const copy = work_of<Copy>(node.action);
    if (copy == nullptr) {
      throw Error(
          "the emulator does not support cudaGraphMemcpyNodeGetParams for this captured copy");
    }
    return store(parameters, job_of(*copy));
  });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t handle, cudaMemsetParams* parameters) {
  return about_node(handle, cudaGraphNodeTypeMemset, [&](Device&, const Node& node) {
    const auto& fill = *work_of<Fill>(node.action);
    const auto& [width_bytes, height, depth] = fill.extent;
    return store(
        parameters,
        cudaMemsetParams{pointer_to(fill.to.start), height > 1 ? fill.to.row_pitch : 0, fill.value,
                         fill.element_bytes, width_bytes / fill.element_bytes, height});
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t handle, cudaHostNodeParams* parameters) {
  return about_node(handle, cudaGraphNodeTypeHost, [&](Device&, const Node& node) {
    const auto& call = std::get<HostCall>(node.action);
    return store(parameters, cudaHostNodeParams{call.function, call.data});
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t handle, cudaGraph_t* graph) {
  return about_node(handle, cudaGraphNodeTypeGraph, [&](Device&, const Node& node) {
    return store(graph, handle_of<cudaGraph_t>(node.bodies.at(0)));
  });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t handle, cudaEvent_t* event) {
  return about_node(handle, cudaGraphNodeTypeEventRecord, [&](Device&, const Node& node) {
    return store(event, handle_of<cudaEvent_t>(work_of<RecordEvent>(node.action)->event));
  });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t handle, cudaEvent_t* event) {
  return about_node(handle, cudaGraphNodeTypeWaitEvent, [&](Device&, const Node& node) {
    return store(event, handle_of<cudaEvent_t>(work_of<WaitEvent>(node.action)->event));
  });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t handle,
                                           cudaMemAllocNodeParams* parameters) {
  return about_node(handle, cudaGraphNodeTypeMemAlloc, [&](Device&, const Node& node) {
    const auto& [address, bytes] = std::get<Allocate>(node.action);
    cudaMemAllocNodeParams known{.bytesize = bytes, .dptr = pointer_to(address)};
    known.poolProps.allocType = cudaMemAllocationTypePinned;
    known.poolProps.location.type = cudaMemLocationTypeDevice;
    return store(parameters, known);
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t handle, void** pointer) {
  return about_node(handle, cudaGraphNodeTypeMemFree, [&](Device&, const Node& node) {
    return store(pointer, pointer_to(work_of<Free>(node.action)->address));
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
