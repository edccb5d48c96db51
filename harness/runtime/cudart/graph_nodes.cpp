// Between the parameters of a node, in their general form, and the core's actions. The calls for
// each type of node, in graph_node_calls.cpp, all come here.

#include <cstring>
#include <utility>

#include "runtime/common/launch_buffer.h"
#include "runtime/cudart/graphs.h"
#include "runtime/cudart/launch.h"
#include "support/error.h"

namespace twinptx::runtime::cudart {

namespace {

std::optional<std::vector<std::byte>> node_arguments(const emulator::KernelInfo& info,
                                                     void** arguments, void** extra) {
  std::vector<std::byte> bytes(info.parameter_bytes);
  if (arguments != nullptr || info.parameters.empty()) {
    for (const auto& parameter : info.parameters) {
      std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.bytes);
    }
    return bytes;
  }
  const auto buffer = launch_buffer(extra).value_or("");
  if (buffer.empty()) {
    return std::nullopt;
  }
  std::memcpy(bytes.data(), buffer.data(), std::min(bytes.size(), buffer.size()));
  return bytes;
}

// A launch that `action` holds already keeps its attributes.
cudaError_t convert_kernel(Device& device, const cudaKernelNodeParamsV2& given, Action& action) {
  const auto* const kernel = process().registry.find_kernel(device, given.func);
  if (kernel == nullptr) {
    return unknown_kernel_error(given.func);
  }
  auto arguments = node_arguments(kernel->info, given.kernelParams, given.extra);
  if (!arguments) {
    return cudaErrorInvalidValue;
  }
  const auto* const old = work_of<Launch>(action);
  auto configuration = old != nullptr ? old->configuration : LaunchConfiguration();
  configuration.grid = {given.gridDim.x, given.gridDim.y, given.gridDim.z};
  configuration.block = {given.blockDim.x, given.blockDim.y, given.blockDim.z};
  configuration.dynamic_shared_bytes = given.sharedMemBytes;
  action = Launch{kernel->id, configuration, std::move(*arguments)};
  return cudaSuccess;
}

// The node is what a capture of that copy gives. One row needs no pitch here.
cudaError_t convert_copy(Device& device, cudaMemcpy3DParms job, Action& action) {
  const bool has_array = job.srcArray != nullptr || job.dstArray != nullptr;
  if (!has_array && job.extent.height == 1 && job.extent.depth == 1) {
    job.srcPtr.pitch = std::max(job.srcPtr.pitch, job.srcPos.x + job.extent.width);
    job.dstPtr.pitch = std::max(job.dstPtr.pitch, job.dstPos.x + job.extent.width);
  }
  const auto stream = device.streams().create({.is_blocking = false});
  device.captures().begin(stream, CaptureMode::relaxed);
  auto error = cudaMemcpy3DAsync(&job, handle_of<cudaStream_t>(stream));
  if (const auto node = device.captures().find(stream)->last_added) {
    action = device.graphs().find(*node)->action;
  } else if (error == cudaSuccess) {
    error = cudaErrorInvalidValue;
  }
  device.captures().forget(stream);
  device.streams().destroy(stream);
  return error;
}

cudaError_t convert_fill(const cudaMemsetParamsV2& given, Action& action) {
  const auto size = given.elementSize;
  std::uint64_t width_bytes = 0;
  if ((size != 1 && size != 2 && size != 4) ||
      __builtin_mul_overflow(given.width, size, &width_bytes)) {
    return cudaErrorInvalidValue;
  }
  action =
      Fill{{address_of(given.dst), given.pitch}, {width_bytes, given.height}, given.value, size};
  return cudaSuccess;
}

cudaError_t convert_unchecked(Device& device, const cudaGraphNodeParams& given, Action& action) {
  switch (given.type) {
    case cudaGraphNodeTypeKernel:
      return convert_kernel(device, given.kernel, action);
    case cudaGraphNodeTypeMemcpy:
      return convert_copy(device, given.memcpy.copyParams, action);
    case cudaGraphNodeTypeMemset:
      return convert_fill(given.memset, action);
    case cudaGraphNodeTypeHost:
      return store(&action, HostCall{given.host.fn, given.host.userData});
    case cudaGraphNodeTypeEmpty:
      return store(&action, NoAction{});
    case cudaGraphNodeTypeWaitEvent:
      return store(&action, WaitEvent{id_of(given.eventWait.event), true});
    case cudaGraphNodeTypeEventRecord:
      return store(&action, RecordEvent{id_of(given.eventRecord.event), true});
    case cudaGraphNodeTypeMemFree:
      return store(&action, Free{address_of(given.free.dptr)});
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait:
      throw Error(
          "the emulator does not support external semaphores, which a graph's node asks for");
    default:
      return cudaErrorInvalidValue;
  }
}

cudaError_t convert(Device& device, const cudaGraphNodeParams& given, Action& action) {
  const auto error = convert_unchecked(device, given, action);
  if (error != cudaSuccess) {
    return error;
  }
  // Here CUDA 12 does not tell a bad grid or block from other bad arguments either.
  const auto status = device.check_action(action);
  return status == Status::invalid_configuration ? cudaErrorInvalidValue : error_of(status);
}

bool has_clear_reserve(const cudaGraphNodeParams& given) {
  return given.reserved2 == 0 &&
         std::ranges::count(given.reserved0, 0) == std::ssize(given.reserved0);
}

void keep_parameters(Node& node, const cudaGraphNodeParams& given) {
  if (given.type == cudaGraphNodeTypeMemcpy) {
    auto job = given.memcpy.copyParams;
    job.srcPtr.xsize = job.dstPtr.xsize = 0;
    node.parameters = job;
  }
}

Result<NodeId> add_allocation_node(Graphs& graphs, GraphId graph, const Edges& after,
                                   cudaMemAllocNodeParamsV2& given) {
  const auto& pool = given.poolProps;
  if (pool.allocType != cudaMemAllocationTypePinned ||
      pool.location.type != cudaMemLocationTypeDevice || pool.location.id != 0) {
    return {Status::invalid_value};
  }
  const auto added = graphs.add_allocation(graph, after, given.bytesize);
  if (const auto* const node = graphs.find(added.value)) {
    given.dptr = pointer_to(std::get<Allocate>(node->action).address);
  }
  return added;
}

Result<NodeId> add_conditional_node(Graphs& graphs, GraphId graph, const Edges& after,
                                    cudaConditionalNodeParams& given) {
  const Conditional conditional{given.handle, static_cast<Conditional::Kind>(given.type)};
  const auto added = graphs.add_conditional(graph, after, conditional, given.size);
  if (auto* const node = graphs.find(added.value)) {
    auto& handles = node->parameters.emplace<std::vector<cudaGraph_t>>();
    for (const auto body : node->bodies) {
      handles.push_back(handle_of<cudaGraph_t>(body));
    }
    given.phGraph_out = handles.data();
  }
  return added;
}

// None for the types that are plain actions.
std::optional<Result<NodeId>> add_special_node(Graphs& graphs, GraphId graph, const Edges& after,
                                               cudaGraphNodeParams& given) {
  // The number of cudaGraphChildGraphOwnershipMove, which follows the graph from CUDA 12.9 on.
  constexpr int moves_child = 1;
  int ownership = 0;
  switch (given.type) {
    case cudaGraphNodeTypeGraph:
      std::memcpy(&ownership, &given.reserved1[1], sizeof ownership);
      return graphs.add_child(graph, after, id_of(given.graph.graph), ownership == moves_child);
    case cudaGraphNodeTypeMemAlloc:
      return add_allocation_node(graphs, graph, after, given.alloc);
    case cudaGraphNodeTypeConditional:
      return add_conditional_node(graphs, graph, after, given.conditional);
    default:
      return std::nullopt;
  }
}

LaunchConfiguration& configuration_in(Node& node) {
  return std::get<Launch>(std::get<Work>(node.action)).configuration;
}

// The headers of CUDA 12.4 name neither.
constexpr int carveout_attribute = 14;
constexpr int nvlink_attribute = 16;  // it can be set under CUDA 13, and never be read

bool is_attribute_of_nodes(int attribute) {
  switch (attribute) {
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeCooperative:
    case cudaLaunchAttributeClusterDimension:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributeDeviceUpdatableKernelNode:
    case carveout_attribute:
      return true;
    default:
      return attribute == nvlink_attribute && abi_major >= 13;
  }
}

cudaLaunchAttributeValue attribute_of(Node& node, int attribute) {
  cudaLaunchAttributeValue value{};
  if (attribute == cudaLaunchAttributeCooperative) {
    value.cooperative = configuration_in(node).cooperative ? 1 : 0;
  } else if (attribute == cudaLaunchAttributeClusterDimension) {
    const auto& [x, y, z] = configuration_in(node).cluster;
    value.clusterDim = {x, y, z};
  } else if (node.hints.contains(attribute)) {
    value = std::any_cast<cudaLaunchAttributeValue>(node.hints.at(attribute));
  } else if (attribute == cudaLaunchAttributeMemSyncDomainMap) {
    value.memSyncDomainMap = {.default_ = 0, .remote = 1};
  }
  return value;
}

}  // namespace

cudaGraphNodeType type_of(const Action& action) {
  const std::pair<bool, cudaGraphNodeType> types[] = {
      {work_of<Launch>(action) != nullptr, cudaGraphNodeTypeKernel},
      {work_of<Fill>(action) != nullptr, cudaGraphNodeTypeMemset},
      {work_of<Free>(action) != nullptr, cudaGraphNodeTypeMemFree},
      {work_of<WaitEvent>(action) != nullptr, cudaGraphNodeTypeWaitEvent},
      {work_of<RecordEvent>(action) != nullptr, cudaGraphNodeTypeEventRecord},
      {std::holds_alternative<Work>(action), cudaGraphNodeTypeMemcpy},
      {std::holds_alternative<HostCall>(action), cudaGraphNodeTypeHost},
      {std::holds_alternative<Allocate>(action), cudaGraphNodeTypeMemAlloc},
      {std::holds_alternative<ChildGraph>(action), cudaGraphNodeTypeGraph},
      {std::holds_alternative<Conditional>(action), cudaGraphNodeTypeConditional},
      {true, cudaGraphNodeTypeEmpty}};
  return std::ranges::find(types, true, &std::pair<bool, cudaGraphNodeType>::first)->second;
}

cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                     const cudaGraphEdgeData* data, std::size_t count,
                     cudaGraphNodeParams* parameters) {
  return device_call([&](Device& device) {
    const auto edges = edges_of(after, data, count);
    if (node == nullptr || parameters == nullptr || !has_clear_reserve(*parameters) || !edges) {
      return cudaErrorInvalidValue;
    }
    auto& graphs = device.graphs();
    if (const auto added = add_special_node(graphs, id_of(graph), *edges, *parameters)) {
      return store_handle(node, *added);
    }
    Action action;
    if (const auto error = convert(device, *parameters, action); error != cudaSuccess) {
      return error;
    }
    const auto added = graphs.add_node(id_of(graph), *edges, std::move(action));
    if (auto* const made = graphs.find(added.value)) {
      keep_parameters(*made, *parameters);
    }
    return store_handle(node, added);
  });
}

cudaError_t set_node(cudaGraphNode_t handle, const cudaGraphNodeParams& parameters) {
  return about_node(handle, parameters.type, [&](Device& device, Node& node) {
    if (!has_clear_reserve(parameters) || parameters.type == cudaGraphNodeTypeMemFree) {
      return cudaErrorInvalidValue;
    }
    if (parameters.type == cudaGraphNodeTypeGraph) {
      return error_of(device.graphs().replace_child(id_of(handle), id_of(parameters.graph.graph)));
    }
    auto action = node.action;
    const auto error = convert(device, parameters, action);
    if (error == cudaSuccess) {
      node.action = std::move(action);
      keep_parameters(node, parameters);
    }
    return error;
  });
}

cudaError_t set_node(cudaGraphExec_t executable, cudaGraphNode_t handle,
                     const cudaGraphNodeParams& parameters) {
  return device_call([&](Device& device) {
    auto& executables = device.executables();
    auto* const node = executables.find(id_of(executable), id_of(handle));
    if (node == nullptr || !has_clear_reserve(parameters)) {
      return cudaErrorInvalidValue;
    }
    if (parameters.type == cudaGraphNodeTypeGraph) {
      return error_of(executables.update_child(*executables.find(id_of(executable)), *node,
                                               id_of(parameters.graph.graph)));
    }
    auto action = node->action;
    const auto error = convert(device, parameters, action);
    return error == cudaSuccess ? error_of(Executables::update_node(*node, std::move(action)))
                                : error;
  });
}

extern "C" {

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t handle, int attribute,
                                            cudaLaunchAttributeValue* value) {
  return about_node(handle, cudaGraphNodeTypeKernel, [&](Device&, Node& node) {
    if (!is_attribute_of_nodes(attribute) || attribute == nvlink_attribute) {
      return cudaErrorInvalidValue;
    }
    return store(value, attribute_of(node, attribute));
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t handle, int attribute,
                                            const cudaLaunchAttributeValue* value) {
  return about_node(handle, cudaGraphNodeTypeKernel, [&](Device& device, Node& node) {
    if (!is_attribute_of_nodes(attribute) || value == nullptr) {
      return cudaErrorInvalidValue;
    }
    auto launch = *work_of<Launch>(node.action);
    set_launch_attribute({.id = static_cast<cudaLaunchAttributeID>(attribute), .val = *value},
                         launch.configuration);
    Action action = launch;
    const auto status = device.check_action(action);
    if (status == Status::success) {
      node.action = std::move(action);
      node.hints[attribute] = *value;
    }
    return error_of(status);
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return about_node(to, cudaGraphNodeTypeKernel, [&](Device&, Node& target) {
    return about_node(from, cudaGraphNodeTypeKernel, [&](Device&, Node& source) {
      auto& configuration = configuration_in(target);
      const auto own = std::exchange(configuration, configuration_in(source));
      configuration.grid = own.grid;
      configuration.block = own.block;
      configuration.dynamic_shared_bytes = own.dynamic_shared_bytes;
      target.hints = source.hints;
      return cudaSuccess;
    });
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
