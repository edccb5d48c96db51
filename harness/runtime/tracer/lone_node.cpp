#include "runtime/tracer/lone_node.h"

#include <array>
#include <utility>

#include "runtime/tracer/gpu_access.h"
#include "support/error.h"

namespace twinptx::runtime::tracer {
namespace {

constexpr std::size_t none = 0;  // of dependencies

// The driver's form is the runtime's, with more behind it.
struct KernelParameters {
  cudaKernelNodeParams common{};
  std::array<void*, 2> of_driver{};
};

// Returns whether the runtime knows the kernel, as it does not those that the driver has loaded.
bool read_kernel_node(cudaGraphNode_t node, KernelParameters& parameters) {
  const LastErrorGuard guard;
  if (call_runtime("cudaGraphKernelNodeGetParams", node, &parameters) == cudaSuccess) {
    return true;
  }
  require_success(call_driver("cuGraphKernelNodeGetParams_v2", node, &parameters),
                  "read a kernel node");
  return false;
}

void copy_kernel_node(cudaGraphNode_t& node, cudaGraph_t graph, cudaGraphNode_t original) {
  if (KernelParameters parameters; read_kernel_node(original, parameters)) {
    graph_call("cudaGraphAddKernelNode", &node, graph, no_nodes, none, &parameters);
  } else {
    require_success(
        call_driver("cuGraphAddKernelNode_v2", &node, graph, no_nodes, none, &parameters),
        "copy a kernel node");
  }
  graph_call("cudaGraphKernelNodeCopyAttributes", node, original);
}

void copy_node(cudaGraphNode_t& node, cudaGraph_t graph, cudaGraphNode_t original,
               std::string_view kind) {
  const auto adder = fmt::format("cudaGraphAdd{}Node", kind);
  if (kind.starts_with("Event")) {
    cudaEvent_t event = nullptr;
    graph_call(fmt::format("cudaGraph{}NodeGetEvent", kind).c_str(), original, &event);
    graph_call(adder.c_str(), &node, graph, no_nodes, none, event);
    return;
  }
  cudaGraphNodeParams room{};
  graph_call(fmt::format("cudaGraph{}NodeGetParams", kind).c_str(), original, &room);
  graph_call(adder.c_str(), &node, graph, no_nodes, none, &room);
}

std::string_view kind_of(cudaGraphNodeType type) {
  switch (type) {
    case cudaGraphNodeTypeMemcpy:
      return "Memcpy";
    case cudaGraphNodeTypeMemset:
      return "Memset";
    case cudaGraphNodeTypeHost:
      return "Host";
    case cudaGraphNodeTypeWaitEvent:
      return "EventWait";
    case cudaGraphNodeTypeEventRecord:
      return "EventRecord";
    default:
      throw Error("a graph with a node of type {} cannot be launched node by node",
                  static_cast<int>(type));
  }
}

// Behind the kernel, adds a conditional node that writes the handle's value to the word. It writes
// nothing for 0, nor for a value that chooses no body of a switch.
void add_readout(const LoneNode& kernel, cudaGraphConditionalHandle handle,
                 const PlannedCondition& condition, unsigned* word) {
  constexpr int switch_type = 2;  // which CUDA 12.4 does not name
  cudaGraphConditionalHandle made = 0;
  graph_call("cudaGraphConditionalHandleCreate", &made, kernel.graph(), condition.value,
             unsigned{cudaGraphCondAssignDefault});
  if (made != handle) {
    throw Error("this driver's conditional handles cannot be taken out of their graph")
        .hint("compare the program with --on cpu");
  }
  cudaGraphNodeParams parameters{cudaGraphNodeTypeConditional};
  const auto type =
      static_cast<cudaGraphConditionalNodeType>(condition.choices > 0 ? switch_type : 0);
  parameters.conditional = {handle, type, std::max(condition.choices, 1U)};
  cudaGraphNode_t added = nullptr;
  auto* const after = kernel.node();
  graph_call(has_short_graph_calls() ? "cudaGraphAddNode_v2" : "cudaGraphAddNode", &added,
             kernel.graph(), &after, no_edge_data, std::size_t{1}, &parameters);
  for (unsigned body = 0; body < parameters.conditional.size; ++body) {
    const cudaMemsetParams fill{word, 0, condition.choices > 0 ? body : 1, sizeof *word, 1, 1};
    graph_call("cudaGraphAddMemsetNode", &added, parameters.conditional.phGraph_out[body], no_nodes,
               none, &fill);
  }
}

cudaError_t launch_with_conditions(const LoneNode& original, PlannedConditions& conditions,
                                   cudaStream_t stream) {
  unsigned* words = nullptr;
  graph_call("cudaMallocHost", &words, conditions.size() * sizeof *words);
  LoneNode kernel(original.node(), cudaGraphNodeTypeKernel);
  auto* word = words;
  for (const auto& [handle, condition] : conditions) {
    *word = condition.choices;
    add_readout(kernel, handle, condition, word++);
  }
  const auto error = kernel.launch(stream);
  wait_for_gpu(stream);
  word = words;
  for (auto& [handle, condition] : conditions) {
    condition.value = *word++;
  }
  call_runtime("cudaFreeHost", words);
  return error;
}

}  // namespace

bool has_short_graph_calls() {
  static const bool has = [] {
    int version = 0;
    call_runtime("cudaRuntimeGetVersion", &version);
    return version < 13000;
  }();
  return has;
}

LoneNode::LoneNode(cudaGraphNode_t original, cudaGraphNodeType type) {
  graph_call("cudaGraphCreate", &graph_, 0U);
  if (type == cudaGraphNodeTypeKernel) {
    copy_kernel_node(node_, graph_, original);
  } else {
    copy_node(node_, graph_, original, kind_of(type));
  }
}

LoneNode::~LoneNode() {
  forget_executable();
  call_runtime("cudaGraphDestroy", graph_);
}

void LoneNode::forget_executable() {
  if (executable_ != nullptr) {
    call_runtime("cudaGraphExecDestroy", std::exchange(executable_, nullptr));
  }
}

cudaError_t LoneNode::launch(cudaStream_t stream) {
  if (executable_ == nullptr) {
    if (const auto error =
            call_runtime("cudaGraphInstantiateWithFlags", &executable_, graph_, 0ULL);
        error != cudaSuccess) {
      return error;
    }
  }
  return call_runtime("cudaGraphLaunch", executable_, stream);
}

cudaError_t run_kernel(LoneNode& kernel, PlannedConditions& conditions, LaunchCall call) {
  KernelParameters parameters;
  read_kernel_node(kernel.node(), parameters);
  call.function = parameters.common.func;
  call.grid = parameters.common.gridDim;
  call.block = parameters.common.blockDim;
  call.arguments = parameters.common.kernelParams;
  return the_tracer().trace_launch(call, [&] {
    return conditions.empty() ? kernel.launch(call.stream)
                              : launch_with_conditions(kernel, conditions, call.stream);
  });
}

}  // namespace twinptx::runtime::tracer
