// The calls for graphs and stream capture. Most take just what the runtime's do.

#include <cstring>

#include "runtime/common/words.h"
#include "runtime/driver/copies.h"

namespace twinptx::runtime::driver {
namespace {

// The kernel is a CUkernel if there is no CUfunction. Either handle serves as a kernel's address.
template <class Parameters>
cudaKernelNodeParams kernel_node_of(const Parameters& given) {
  cudaKernelNodeParams same{given.func,
                            {given.gridDimX, given.gridDimY, given.gridDimZ},
                            {given.blockDimX, given.blockDimY, given.blockDimZ},
                            given.sharedMemBytes,
                            given.kernelParams,
                            given.extra};
  if (given.func == nullptr) {
    same.func = given.kern;
  }
  return same;
}

// Empty, which no node takes, if the job is invalid.
cudaMemcpy3DParms copy_node_of(const CUDA_MEMCPY3D& job) {
  const auto copy = copy_of(job);
  if (!copy) {
    return {};
  }
  const auto side_of = [](const PitchedAddress& side) {
    const auto rows = side.row_pitch == 0 ? 0 : side.slice_pitch / side.row_pitch;
    return cudaPitchedPtr{pointer_to(side.start), side.row_pitch, 0, rows};
  };
  return {.srcPtr = side_of(copy->from),
          .dstPtr = side_of(copy->to),
          .extent = {job.WidthInBytes, job.Height, job.Depth},
          .kind = cudaMemcpyDefault};
}

// `call` takes a pointer to what `convert` makes of the parameters.
template <class Given, class Convert, class Call>
CUresult converted_call(const Given* given, Convert convert, Call call) {
  return handle_call([&] {
    if (given == nullptr) {
      return cudaErrorInvalidValue;
    }
    auto same = convert(*given);
    return call(&same);
  });
}

cudaGraphNodeParams general_node_of(const CUgraphNodeParams& given) {
  cudaGraphNodeParams same{};
  static_assert(sizeof same == sizeof given);
  std::memcpy(static_cast<void*>(&same), &given, sizeof same);
  if (given.type == CU_GRAPH_NODE_TYPE_KERNEL) {
    same.kernel.func = kernel_node_of(given.kernel).func;
  } else if (given.type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    same.memcpy = {.copyParams = copy_node_of(given.memcpy.copyParams)};
  }
  return same;
}

CUresult add_general_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                          const cudaGraphEdgeData* data, std::size_t count,
                          CUgraphNodeParams* given) {
  return converted_call(given, general_node_of, [&](cudaGraphNodeParams* same) {
    const auto error = cudart::add_node(node, graph, after, data, count, same);
    if (given->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      given->alloc.dptr = address_of(same->alloc.dptr);
    } else if (given->type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      given->conditional.phGraph_out = same->conditional.phGraph_out;
    }
    return error;
  });
}

// Calls a function of the runtime, which takes as many of the words as it has parameters.
CUresult pass_on(void (*function)(), const std::array<Word, 7>& words) {
  const auto same =
      reinterpret_cast<cudaError_t (*)(Word, Word, Word, Word, Word, Word, Word)>(function);
  return handle_call([&] { return std::apply(same, words); });
}

}  // namespace

extern "C" {

// Under names of their own, since cuda.h renames the older ones. The last arguments are the words
// that the runtime's function gets, of which `a` is the driver's first.
#define TWINPTX_DEFINE(own_name, symbol, function, ...)                    \
  CUresult own_name(TWINPTX_WORDS(Word)) __asm__(symbol);                  \
  CUresult own_name(TWINPTX_WORDS([[maybe_unused]] Word)) {                \
    return pass_on(reinterpret_cast<void (*)()>(function), {__VA_ARGS__}); \
  }
#define TWINPTX_PASS_ON(name, ...) TWINPTX_DEFINE(twinptx_##name, #name, __VA_ARGS__)
#define TWINPTX_SAME_AS(name, function) \
  TWINPTX_DEFINE(twinptx_##name, #name, function, a, b, c, d, e, f, g)
#define TWINPTX_SAME(name) \
  TWINPTX_DEFINE(twinptx_cu##name, "cu" #name, cuda##name, a, b, c, d, e, f, g)

TWINPTX_PASS_ON(cuStreamBeginCapture, cudaStreamBeginCapture, a, cudaStreamCaptureModeGlobal)
TWINPTX_SAME_AS(cuStreamBeginCapture_v2, cudaStreamBeginCapture)
TWINPTX_SAME(StreamBeginCaptureToGraph)
TWINPTX_SAME(StreamEndCapture)
TWINPTX_SAME(StreamIsCapturing)
TWINPTX_SAME(ThreadExchangeStreamCaptureMode)
TWINPTX_PASS_ON(cuStreamGetCaptureInfo, cudart::capture_info, a, b, c, 0, 0, 0, 0)
TWINPTX_PASS_ON(cuStreamGetCaptureInfo_v2, cudart::capture_info, a, b, c, d, e, 0, f)
TWINPTX_SAME_AS(cuStreamGetCaptureInfo_v3, cudart::capture_info)
TWINPTX_PASS_ON(cuStreamUpdateCaptureDependencies, cudart::update_capture, a, b, 0, c, d)
TWINPTX_SAME_AS(cuStreamUpdateCaptureDependencies_v2, cudart::update_capture)

TWINPTX_SAME(GraphCreate)
TWINPTX_SAME(GraphDestroy)
TWINPTX_SAME(GraphDestroyNode)
TWINPTX_SAME(GraphClone)
TWINPTX_SAME(GraphNodeFindInClone)
TWINPTX_SAME(GraphNodeGetType)
TWINPTX_SAME(GraphGetNodes)
TWINPTX_SAME(GraphGetRootNodes)
TWINPTX_SAME(GraphDebugDotPrint)
TWINPTX_PASS_ON(cuGraphGetEdges, cudart::list_edges, a, b, c, 0, d)
TWINPTX_SAME_AS(cuGraphGetEdges_v2, cudart::list_edges)
TWINPTX_PASS_ON(cuGraphNodeGetDependencies, cudart::list_dependencies, a, b, 0, c)
TWINPTX_SAME_AS(cuGraphNodeGetDependencies_v2, cudart::list_dependencies)
TWINPTX_PASS_ON(cuGraphNodeGetDependentNodes, cudart::list_dependents, a, b, 0, c)
TWINPTX_SAME_AS(cuGraphNodeGetDependentNodes_v2, cudart::list_dependents)
TWINPTX_PASS_ON(cuGraphAddDependencies, cudart::add_edges, a, b, c, 0, d)
TWINPTX_SAME_AS(cuGraphAddDependencies_v2, cudart::add_edges)
TWINPTX_SAME_AS(cuGraphRemoveDependencies, cudart::remove_edges)
TWINPTX_PASS_ON(cuGraphRemoveDependencies_v2, cudart::remove_edges, a, b, c, e)
TWINPTX_PASS_ON(cuGraphConditionalHandleCreate, cudaGraphConditionalHandleCreate, a, b, d, e)

TWINPTX_SAME(GraphAddEmptyNode)
TWINPTX_SAME(GraphAddChildGraphNode)
TWINPTX_SAME(GraphChildGraphNodeGetGraph)
TWINPTX_SAME(GraphExecChildGraphNodeSetParams)
TWINPTX_SAME(GraphAddMemAllocNode)
TWINPTX_SAME(GraphMemAllocNodeGetParams)
TWINPTX_SAME(GraphAddMemFreeNode)
TWINPTX_SAME(GraphMemFreeNodeGetParams)
TWINPTX_SAME(GraphKernelNodeGetAttribute)
TWINPTX_SAME(GraphKernelNodeSetAttribute)
TWINPTX_SAME(GraphKernelNodeCopyAttributes)

// The four calls of a type of node whose parameters are the same in both APIs.
#define TWINPTX_SAME_NODE(type, Parameters)      \
  TWINPTX_SAME(GraphAdd##type##Node)             \
  TWINPTX_SAME(Graph##type##NodeGet##Parameters) \
  TWINPTX_SAME(Graph##type##NodeSet##Parameters) \
  TWINPTX_SAME(GraphExec##type##NodeSet##Parameters)
TWINPTX_SAME_NODE(Memset, Params)
TWINPTX_SAME_NODE(Host, Params)
TWINPTX_SAME_NODE(EventRecord, Event)
TWINPTX_SAME_NODE(EventWait, Event)

TWINPTX_PASS_ON(cuGraphInstantiate, cudaGraphInstantiateWithFlags, a, b, 0)
TWINPTX_PASS_ON(cuGraphInstantiate_v2, cudaGraphInstantiateWithFlags, a, b, 0)
TWINPTX_SAME(GraphInstantiateWithFlags)
TWINPTX_SAME(GraphInstantiateWithParams)
TWINPTX_SAME(GraphExecGetFlags)
TWINPTX_SAME(GraphExecDestroy)
TWINPTX_SAME_AS(cuGraphExecUpdate_v2, cudaGraphExecUpdate)
TWINPTX_SAME(GraphNodeSetEnabled)
TWINPTX_SAME(GraphNodeGetEnabled)
TWINPTX_SAME(GraphUpload)
TWINPTX_SAME(GraphLaunch)

TWINPTX_SAME(DeviceGraphMemTrim)
TWINPTX_SAME(DeviceGetGraphMemAttribute)
TWINPTX_SAME(DeviceSetGraphMemAttribute)
TWINPTX_SAME(UserObjectCreate)
TWINPTX_SAME(UserObjectRetain)
TWINPTX_SAME(UserObjectRelease)
TWINPTX_SAME(GraphRetainUserObject)
TWINPTX_SAME(GraphReleaseUserObject)

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                 std::size_t count, const CUDA_KERNEL_NODE_PARAMS* given) {
  return converted_call(given, kernel_node_of<CUDA_KERNEL_NODE_PARAMS>, [&](auto* same) {
    return cudaGraphAddKernelNode(node, graph, after, count, same);
  });
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given) {
  return converted_call(given, kernel_node_of<CUDA_KERNEL_NODE_PARAMS>,
                        [&](auto* same) { return cudaGraphKernelNodeSetParams(node, same); });
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* given) {
  return converted_call(given, kernel_node_of<CUDA_KERNEL_NODE_PARAMS>, [&](auto* same) {
    return cudaGraphExecKernelNodeSetParams(executable, node, same);
  });
}

// The runtime's form is the start of the driver's.
CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return handle_call([&] {
    store(parameters, CUDA_KERNEL_NODE_PARAMS{});
    return cudaGraphKernelNodeGetParams(node, reinterpret_cast<cudaKernelNodeParams*>(parameters));
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              std::size_t count, const CUDA_MEMCPY3D* job, CUcontext /*context*/) {
  return converted_call(job, copy_node_of, [&](auto* same) {
    return cudaGraphAddMemcpyNode(node, graph, after, count, same);
  });
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* job) {
  return converted_call(job, copy_node_of,
                        [&](auto* same) { return cudaGraphMemcpyNodeSetParams(node, same); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* job, CUcontext /*context*/) {
  return converted_call(job, copy_node_of, [&](auto* same) {
    return cudaGraphExecMemcpyNodeSetParams(executable, node, same);
  });
}

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                           const CUgraphEdgeData* data, std::size_t count,
                           CUgraphNodeParams* given) {
  return add_general_node(node, graph, after, reinterpret_cast<const cudaGraphEdgeData*>(data),
                          count, given);
}

CUresult twinptx_add_node_without_edge_data(CUgraphNode* node, CUgraph graph,
                                            const CUgraphNode* after, std::size_t count,
                                            CUgraphNodeParams* given) __asm__("cuGraphAddNode");
CUresult twinptx_add_node_without_edge_data(CUgraphNode* node, CUgraph graph,
                                            const CUgraphNode* after, std::size_t count,
                                            CUgraphNodeParams* given) {
  return add_general_node(node, graph, after, nullptr, count, given);
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* given) {
  return converted_call(given, general_node_of,
                        [&](auto* same) { return cudaGraphNodeSetParams(node, same); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                  CUgraphNodeParams* given) {
  return converted_call(given, general_node_of, [&](auto* same) {
    return cudaGraphExecNodeSetParams(executable, node, same);
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
