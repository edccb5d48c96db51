// The calls that instantiate, update and launch a graph, and those about the memory of graphs.

#include "runtime/cudart/graphs.h"

namespace twinptx::runtime::cudart {
namespace {

// `body` takes the Device and the Executable.
template <class Body>
cudaError_t about_executable(cudaGraphExec_t handle, Body body) {
  return device_call([&](Device& device) {
    auto* const executable = device.executables().find(id_of(handle));
    return executable == nullptr ? cudaErrorInvalidValue : body(device, *executable);
  });
}

// `body` takes the ExecutableNode, which is a kernel, a copy or a fill.
template <class Body>
cudaError_t about_switchable_node(cudaGraphExec_t executable, cudaGraphNode_t handle, Body body) {
  return device_call([&](Device& device) {
    auto* const node = device.executables().find(id_of(executable), id_of(handle));
    return node == nullptr || type_of(node->action) > cudaGraphNodeTypeMemset
               ? cudaErrorInvalidValue
               : body(*node);
  });
}

// Null for an unknown attribute.
std::uint64_t* figure_of(GraphFootprint& footprint, cudaGraphMemAttributeType which) {
  switch (which) {
    case cudaGraphMemAttrUsedMemCurrent:
    case cudaGraphMemAttrReservedMemCurrent:
      return &footprint.bytes;
    case cudaGraphMemAttrUsedMemHigh:
      return &footprint.most_used_bytes;
    case cudaGraphMemAttrReservedMemHigh:
      return &footprint.most_reserved_bytes;
  }
  return nullptr;
}

// `body` takes the GraphMemory.
template <class Body>
cudaError_t about_graph_memory(int ordinal, Body body) {
  return device_call([&](Device& device) {
    return ordinal != 0 ? cudaErrorInvalidDevice : body(device.graph_memory());
  });
}

}  // namespace

extern "C" {

// An upload only saves time later.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return uncapturable_call(stream, [&](Device& device, StreamId) {
    return valid_if(device.executables().find(id_of(executable)) != nullptr);
  });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  constexpr unsigned long long kept_flags =
      cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagDeviceLaunch;
  constexpr auto known_flags =
      kept_flags | cudaGraphInstantiateFlagUpload | cudaGraphInstantiateFlagUseNodePriority;
  return unsafe_call([&](Device& device) {
    if (executable == nullptr || parameters == nullptr || (parameters->flags & ~known_flags) != 0) {
      return cudaErrorInvalidValue;
    }
    NodeReport<InstantiateResult> report;
    const auto made = device.executables().instantiate(id_of(graph), report);
    parameters->result_out = static_cast<cudaGraphInstantiateResult>(report.result);
    parameters->errNode_out = handle_of<cudaGraphNode_t>(report.node);
    if (auto* const known = device.executables().find(made.value)) {
      known->flags = parameters->flags & kept_flags;
      known->frees_on_launch = (parameters->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
    }
    return store_handle(executable, made);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  cudaGraphInstantiateParams parameters{flags};
  const bool lacks_stream = (flags & cudaGraphInstantiateFlagUpload) != 0;
  return cudaGraphInstantiateWithParams(executable, graph, lacks_stream ? nullptr : &parameters);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return about_executable(
      executable, [&](Device&, const Executable& known) { return store(flags, known.flags); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return device_call([&](Device& device) { return error_of(device.destroy(id_of(executable))); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return stream_call(handle, [&](Device& device, StreamId stream) {
    const auto status = device.launch(stream, id_of(executable), graph_observers());
    process().pacer.await_host_function();
    return error_of(status);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return about_executable(executable, [&](Device& device, Executable& known) {
    if (device.graphs().find(id_of(graph)) == nullptr) {
      return cudaErrorInvalidValue;
    }
    const auto report = device.executables().update(known, id_of(graph));
    store(info, cudaGraphExecUpdateResultInfo{
                    static_cast<cudaGraphExecUpdateResult>(report.result),
                    handle_of<cudaGraphNode_t>(report.node),
                    handle_of<cudaGraphNode_t>(report.dependency)});  // optional
    process().is_error_explained = true;  // to try is how a program finds out
    return report.result == UpdateResult::success ? cudaSuccess : cudaErrorGraphExecUpdateFailure;
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned is_enabled) {
  return about_switchable_node(executable, node, [&](ExecutableNode& known) {
    return store(&known.is_enabled, is_enabled != 0);
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* is_enabled) {
  return about_switchable_node(executable, node, [&](const ExecutableNode& known) {
    return store(is_enabled, known.is_enabled);
  });
}

cudaError_t cudaDeviceGraphMemTrim(int ordinal) {
  return about_graph_memory(ordinal, [](GraphMemory& memory) {
    memory.trim();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType which,
                                           std::uint64_t* bytes) {
  return about_graph_memory(ordinal, [&](GraphMemory& memory) {
    const auto* const figure = figure_of(memory.footprint(), which);
    return figure == nullptr ? cudaErrorInvalidValue : store(bytes, *figure);
  });
}

// A high-water mark can only be reset, and the rest can only be read.
cudaError_t cudaDeviceSetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType which,
                                           const std::uint64_t* bytes) {
  return about_graph_memory(ordinal, [&](GraphMemory& memory) {
    auto& footprint = memory.footprint();
    auto* const figure = figure_of(footprint, which);
    if (figure == &footprint.bytes || bytes == nullptr || *bytes != 0) {
      return cudaErrorInvalidValue;
    }
    return store(figure, footprint.bytes);
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
