// The runtime's calls about graphs that the tracer stands in front of. The emulator tells of each
// node itself. On a GPU they keep the plans of graph_plans.h up to date.

#include "runtime/common/address.h"
#include "runtime/common/host_stack.h"
#include "runtime/tracer/gpu_access.h"
#include "runtime/tracer/graph_plans.h"
#include "runtime/tracer/interpose.h"
#include "runtime/tracer/next_runtime.h"
#include "runtime/tracer/thread_names.h"

namespace twinptx::runtime::tracer {
namespace {

// Makes the call. If it succeeds on a GPU, `follow` takes the GraphPlans.
template <class Follow, class... Arguments>
cudaError_t call_and_follow(const char* name, Follow follow, Arguments... arguments) {
  return with_tracer([&](Tracer& tracer) {
    const auto status = call_runtime(name, arguments...);
    if (status == cudaSuccess && tracer.is_on_gpu()) {
      const RelaxedCaptureMode relaxed;
      follow(the_graph_plans());
    }
    return status;
  });
}

template <class... Arguments>
cudaError_t begin_capture_with(const char* name, cudaStream_t stream, Arguments... arguments) {
  return call_and_follow(
      name, [&](GraphPlans&) { note_capture(stream_meant(name, stream), true); }, stream,
      arguments...);
}

// However it ends, the capture of this stream is over.
template <class... Arguments>
cudaError_t end_capture_with(const char* name, cudaStream_t stream, Arguments... arguments) {
  return with_tracer([&](Tracer&) {
    note_capture(stream_meant(name, stream), false);
    return call_runtime(name, stream, arguments...);
  });
}

template <class Flags>
cudaError_t instantiate_with(const char* name, cudaGraphExec_t* executable, cudaGraph_t graph,
                             Flags flags) {
  return call_and_follow(
      name, [&](GraphPlans& plans) { plans.instantiate(*executable, graph); }, executable, graph,
      flags);
}

GraphWatch watch_graph() { return the_tracer().watch_graph(this_thread_name(), host_stack()); }

cudaError_t launch_graph_with(const char* name, cudaGraphExec_t executable, cudaStream_t given) {
  return with_tracer([&](Tracer& tracer) {
    auto* const stream = stream_meant(name, given);
    if (!tracer.is_on_gpu() || executable == nullptr || is_capturing(stream)) {
      return call_runtime(name, executable, given);
    }
    return the_graph_plans().launch(
        executable, {.stream = stream, .site = host_stack(), .thread = this_thread_name()});
  });
}

[[gnu::constructor]] void watch_emulated_graphs() {
  if (const auto* const emulator = emulator_hooks()) {
    emulator->watch_graphs(watch_graph);
  }
}

// `plain_name` does to a node what `name` does to an executable's.
template <class... Arguments>
cudaError_t change_node_with(const char* name, const char* plain_name, cudaGraphExec_t executable,
                             cudaGraphNode_t node, Arguments... arguments) {
  const auto follow = [&](GraphPlans& plans) {
    if (const auto& alone = plans.node_of(executable, node).alone) {
      require_success(call_runtime(plain_name, alone->node(), arguments...),
                      "change a graph's node");
      alone->forget_executable();
    }
  };
  return call_and_follow(name, follow, executable, node, arguments...);
}

void* graph_address_of(void* pointer) {
  const std::scoped_lock lock(the_tracer().mutex);
  auto* const address = the_graph_plans().address_behind(pointer);
  return address != nullptr ? address : pointer;
}

// `before` are the arguments between the node and its parameters.
template <class... Before>
cudaError_t add_node_with(const char* name, cudaGraphNode_t* node, cudaGraphNodeParams* parameters,
                          Before... before) {
  if (parameters != nullptr && parameters->type == cudaGraphNodeTypeMemFree) {
    auto own = *parameters;
    own.free.dptr = graph_address_of(own.free.dptr);
    return call_runtime(name, node, before..., &own);
  }
  const auto follow = [&](GraphPlans& plans) {
    if (parameters->type == cudaGraphNodeTypeConditional) {
      plans.note_conditional(*node, parameters->conditional);
    } else if (parameters->type == cudaGraphNodeTypeMemAlloc) {
      parameters->alloc.dptr =
          plans.stand_in_for(parameters->alloc.dptr, parameters->alloc.bytesize);
    }
  };
  return call_and_follow(name, follow, node, before..., parameters);
}

// The last argument is the parameters, which get the address.
template <class... Before>
cudaError_t allocation_node_call(const char* name, cudaMemAllocNodeParams* parameters,
                                 Before... before) {
  const auto follow = [&](GraphPlans& plans) {
    parameters->dptr = plans.stand_in_for(parameters->dptr, parameters->bytesize);
  };
  return call_and_follow(name, follow, before..., parameters);
}

}  // namespace

extern "C" {

#define TWINPTX_GRAPH_STREAM_CALLS(suffix)                                                  \
  cudaError_t cudaStreamBeginCapture##suffix(cudaStream_t stream, int mode) {               \
    return begin_capture_with(__func__, stream, mode);                                      \
  }                                                                                         \
  cudaError_t cudaStreamBeginCaptureToGraph##suffix(cudaStream_t stream, cudaGraph_t graph, \
                                                    const void* nodes, const void* data,    \
                                                    std::size_t count, int mode) {          \
    return begin_capture_with(__func__, stream, graph, nodes, data, count, mode);           \
  }                                                                                         \
  cudaError_t cudaStreamEndCapture##suffix(cudaStream_t stream, cudaGraph_t* graph) {       \
    return end_capture_with(__func__, stream, graph);                                       \
  }                                                                                         \
  cudaError_t cudaGraphInstantiateWithParams##suffix(cudaGraphExec_t* executable,           \
                                                     cudaGraph_t graph, void* parameters) { \
    return instantiate_with(__func__, executable, graph, parameters);                       \
  }                                                                                         \
  cudaError_t cudaGraphLaunch##suffix(cudaGraphExec_t executable, cudaStream_t stream) {    \
    return launch_graph_with(__func__, executable, stream);                                 \
  }
TWINPTX_GRAPH_STREAM_CALLS()
TWINPTX_GRAPH_STREAM_CALLS(_ptsz)

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return end_capture_with(__func__, stream); }

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return instantiate_with(__func__, executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return instantiate_with(__func__, executable, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call_and_follow(
      __func__, [&](GraphPlans& plans) { plans.destroy(executable); }, executable);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, void* info) {
  return call_and_follow(
      __func__, [&](GraphPlans& plans) { plans.update(executable, graph); }, executable, graph,
      info);
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  const auto follow = [&](GraphPlans& plans) { plans.update_child(executable, node, child); };
  return call_and_follow(__func__, follow, executable, node, child);
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  if (parameters != nullptr && parameters->type == cudaGraphNodeTypeGraph) {
    return cudaGraphExecChildGraphNodeSetParams(executable, node, parameters->graph.graph);
  }
  return change_node_with(__func__, "cudaGraphNodeSetParams", executable, node, parameters);
}

// None of these has more than five further arguments, and each is a word.
#define TWINPTX_CHANGE_NODE(name)                                                            \
  cudaError_t cudaGraphExec##name(cudaGraphExec_t executable, cudaGraphNode_t node, void* a, \
                                  void* b, void* c, void* d, void* e) {                      \
    return change_node_with(__func__, "cudaGraph" #name, executable, node, a, b, c, d, e);   \
  }
TWINPTX_CHANGE_NODE(KernelNodeSetParams)
TWINPTX_CHANGE_NODE(MemcpyNodeSetParams)
TWINPTX_CHANGE_NODE(MemcpyNodeSetParams1D)
TWINPTX_CHANGE_NODE(MemcpyNodeSetParamsToSymbol)
TWINPTX_CHANGE_NODE(MemcpyNodeSetParamsFromSymbol)
TWINPTX_CHANGE_NODE(MemsetNodeSetParams)
TWINPTX_CHANGE_NODE(HostNodeSetParams)
TWINPTX_CHANGE_NODE(EventRecordNodeSetEvent)
TWINPTX_CHANGE_NODE(EventWaitNodeSetEvent)

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned is_enabled) {
  const auto follow = [&](GraphPlans& plans) {
    plans.node_of(executable, node).is_enabled = is_enabled != 0;
  };
  return call_and_follow(__func__, follow, executable, node, is_enabled);
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned value, unsigned flags) {
  const auto follow = [&](GraphPlans& plans) {
    plans.note_handle(graph, *handle, flags != 0 ? std::optional(value) : std::nullopt);
  };
  return call_and_follow(__func__, follow, handle, graph, value, flags);
}

cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t* node, cudaGraph_t graph, const void* after,
                                const void* data, std::size_t count,
                                cudaGraphNodeParams* parameters) {
  return add_node_with(__func__, node, parameters, graph, after, data, count);
}

// CUDA 12's has no `data`, so that its arguments come one place earlier.
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const void* after,
                             const void* data, std::size_t count, cudaGraphNodeParams* parameters) {
  if (has_short_graph_calls()) {
    return add_node_with(__func__, node, static_cast<cudaGraphNodeParams*>(pointer_to(count)),
                         graph, after, data);
  }
  return add_node_with(__func__, node, parameters, graph, after, data, count);
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const void* after,
                                     std::size_t count, cudaMemAllocNodeParams* parameters) {
  return allocation_node_call(__func__, parameters, node, graph, after, count);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                           cudaMemAllocNodeParams* parameters) {
  return allocation_node_call(__func__, parameters, node);
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const void* after,
                                    std::size_t count, void* pointer) {
  return call_runtime(__func__, node, graph, after, count, graph_address_of(pointer));
}

}  // extern "C"
}  // namespace twinptx::runtime::tracer
