#include "runtime/tracer/graph_plans.h"

#include <set>
#include <utility>

#include "runtime/common/address.h"
#include "runtime/tracer/gpu_access.h"
#include "runtime/tracer/next_runtime.h"
#include "support/error.h"

namespace twinptx::runtime::tracer {
namespace {

using NodeList = std::vector<cudaGraphNode_t>;

NodeList nodes_of(cudaGraph_t graph) {
  std::size_t count = 0;
  graph_call("cudaGraphGetNodes", graph, no_nodes, &count);
  NodeList nodes(count);
  if (count > 0) {
    graph_call("cudaGraphGetNodes", graph, nodes.data(), &count);
  }
  return nodes;
}

NodeList dependencies_of(cudaGraphNode_t node) {
  const auto* const name =
      has_short_graph_calls() ? "cudaGraphNodeGetDependencies_v2" : "cudaGraphNodeGetDependencies";
  std::size_t count = 0;
  graph_call(name, node, no_nodes, no_edge_data, &count);
  NodeList nodes(count);
  std::vector<cudaGraphEdgeData> data(count);
  if (count > 0) {
    graph_call(name, node, nodes.data(), data.data(), &count);
  }
  return nodes;
}

// Depth first from the last nodes, which is how an update pairs the nodes of two graphs.
NodeList nodes_in_order(cudaGraph_t graph) {
  auto last = nodes_of(graph);
  std::map<cudaGraphNode_t, NodeList> unvisited;
  std::set<cudaGraphNode_t> awaited;
  for (auto* const node : last) {
    const auto& dependencies = unvisited[node] = dependencies_of(node);
    awaited.insert(dependencies.begin(), dependencies.end());
  }
  std::erase_if(last, [&](cudaGraphNode_t node) { return awaited.contains(node); });
  NodeList order;
  std::set<cudaGraphNode_t> done;
  for (NodeList open(last.rbegin(), last.rend()); !open.empty();) {
    auto* const node = open.back();
    if (const auto first = std::exchange(unvisited[node], {}); !first.empty()) {
      open.insert(open.end(), first.rbegin(), first.rend());
      continue;
    }
    open.pop_back();
    if (done.insert(node).second) {
      order.push_back(node);
    }
  }
  return order;
}

void keep_cluster(const LoneNode& old, const LoneNode& updated) {
  cudaLaunchAttributeValue size{};
  graph_call("cudaGraphKernelNodeGetAttribute", old.node(), cudaLaunchAttributeClusterDimension,
             &size);
  const LastErrorGuard guard;
  // It fails for a kernel that states its own.
  call_runtime("cudaGraphKernelNodeSetAttribute", updated.node(),
               cudaLaunchAttributeClusterDimension, &size);
}

// The nodes of an updated executable keep their names and their clusters, and stay enabled or not.
void carry_over(const Plan& old, Plan& plan) {
  for (std::size_t at = 0; at < plan.size(); ++at) {
    plan[at].id = old.at(at).id;
    plan[at].is_enabled = old[at].is_enabled;
    if (plan[at].type == cudaGraphNodeTypeKernel) {
      keep_cluster(*old[at].alone, *plan[at].alone);
    }
    for (std::size_t body = 0; body < plan[at].bodies.size(); ++body) {
      carry_over(old[at].bodies.at(body), plan[at].bodies[body]);
    }
  }
}

PlannedNode* find_planned(Plan& plan, cudaGraphNode_t id) {
  for (auto& node : plan) {
    if (node.id == id) {
      return &node;
    }
    for (auto& body : node.bodies) {
      if (auto* const found = find_planned(body, id)) {
        return found;
      }
    }
  }
  return nullptr;
}

}  // namespace

GraphPlans& the_graph_plans() {
  // Never destroyed: the runtime may be gone by then.
  static auto* const plans = new GraphPlans;
  return *plans;
}

void GraphPlans::note_handle(cudaGraph_t graph, cudaGraphConditionalHandle handle,
                             std::optional<unsigned> at_launch) {
  handles_[graph][handle] = at_launch;
}

void GraphPlans::note_conditional(cudaGraphNode_t node,
                                  const cudaConditionalNodeParams& parameters) {
  conditionals_[node] = {parameters,
                         {parameters.phGraph_out, parameters.phGraph_out + parameters.size}};
  // A graph that is gone may have had the same address.
  for (auto* const body : conditionals_[node].bodies) {
    handles_.erase(body);
  }
}

void* GraphPlans::stand_in_for(const void* address, std::size_t bytes) {
  auto& stand_in = stand_ins_[{address_of(address), bytes}];
  if (stand_in == nullptr) {
    const RelaxedCaptureMode relaxed;
    require_success(call_runtime("cudaMalloc", &stand_in, bytes), "allocate a graph's memory");
    addresses_[stand_in] = pointer_to(address_of(address));
  }
  return stand_in;
}

void* GraphPlans::address_behind(const void* stand_in) const {
  return addresses_.contains(stand_in) ? addresses_.at(stand_in) : nullptr;
}

void GraphPlans::forget_memory() {
  stand_ins_.clear();
  addresses_.clear();
  allocated_.clear();
}

// `around` ends with the node's own graph.
void GraphPlans::plan_conditional(PlannedNode& node, PlannedConditions& conditions,
                                  const std::vector<cudaGraph_t>& around) {
  const auto known = conditionals_.find(node.id);
  if (known == conditionals_.end()) {
    throw Error("a conditional node that the runtime API did not add cannot be launched by itself");
  }
  const auto& parameters = node.conditional = known->second.parameters;
  const auto [entry, is_new] = conditions.try_emplace(parameters.handle);
  if (!is_new) {
    throw Error("a child graph with conditional nodes cannot be launched node by node")
        .hint("compare the program with --on cpu");
  }
  entry->second.choices = parameters.type > cudaGraphCondTypeWhile ? parameters.size : 0;
  for (auto* const graph : around) {
    if (handles_[graph].contains(parameters.handle)) {
      entry->second.at_launch = handles_[graph][parameters.handle];
    }
  }
  for (auto* const body : known->second.bodies) {
    node.bodies.push_back(plan_of(body, conditions, around));
  }
}

Plan GraphPlans::plan_of(cudaGraph_t graph, PlannedConditions& conditions,
                         std::vector<cudaGraph_t> around) {
  around.push_back(graph);
  Plan plan;
  for (auto* const id : nodes_in_order(graph)) {
    auto& node = plan.emplace_back(PlannedNode{id});
    // The runtime of CUDA 12.8 fails to tell the type of a conditional node.
    require_success(call_driver("cuGraphNodeGetType", id, &node.type), "read the type of a node");
    if (node.type == cudaGraphNodeTypeGraph) {
      cudaGraph_t child = nullptr;
      graph_call("cudaGraphChildGraphNodeGetGraph", id, &child);
      node.bodies.push_back(plan_of(child, conditions, around));
    } else if (node.type == cudaGraphNodeTypeConditional) {
      plan_conditional(node, conditions, around);
    } else if (node.type == cudaGraphNodeTypeMemAlloc) {
      cudaMemAllocNodeParams parameters{};
      graph_call("cudaGraphMemAllocNodeGetParams", id, &parameters);
      node.memory = {address_of(parameters.dptr), parameters.bytesize};
    } else if (node.type == cudaGraphNodeTypeMemFree) {
      graph_call("cudaGraphMemFreeNodeGetParams", id, &node.memory.address);
    } else if (node.type != cudaGraphNodeTypeEmpty) {
      node.alone = std::make_unique<LoneNode>(id, node.type);
    }
  }
  return plan;
}

GraphPlans::Executable& GraphPlans::executable_of(cudaGraphExec_t handle) {
  const auto entry = executables_.find(handle);
  if (entry == executables_.end()) {
    throw Error(
        "on a GPU, the kernels of a graph are compared only if the runtime API has instantiated it")
        .hint("compare the program with --on cpu");
  }
  return entry->second;
}

void GraphPlans::instantiate(cudaGraphExec_t executable, cudaGraph_t graph) {
  Executable made;
  made.plan = plan_of(graph, made.conditions, {});
  executables_[executable] = std::move(made);
}

void GraphPlans::update(cudaGraphExec_t executable, cudaGraph_t graph) {
  const auto old = std::move(executable_of(executable));
  instantiate(executable, graph);
  carry_over(old.plan, executable_of(executable).plan);
}

void GraphPlans::update_child(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t graph) {
  auto& body = node_of(executable, node).bodies.at(0);
  auto plan = plan_of(graph, executable_of(executable).conditions, {});
  carry_over(body, plan);
  body = std::move(plan);
}

PlannedNode& GraphPlans::node_of(cudaGraphExec_t executable, cudaGraphNode_t node) {
  auto* const found = find_planned(executable_of(executable).plan, node);
  if (found == nullptr) {
    throw Error("the runtime has changed a node that its graph did not list");
  }
  return *found;
}

cudaError_t GraphPlans::run_conditional(PlannedNode& node, PlannedConditions& conditions,
                                        const LaunchCall& call) {
  const auto& condition = conditions.at(node.conditional.handle);
  if (node.conditional.type == cudaGraphCondTypeWhile) {
    auto error = cudaSuccess;
    while (condition.value != 0 && error == cudaSuccess) {
      error = run(node.bodies.at(0), conditions, call);
    }
    return error;
  }
  const std::size_t for_if = condition.value != 0 ? 0 : 1;
  const auto chosen = condition.choices > 0 ? condition.value : for_if;
  return chosen < node.bodies.size() ? run(node.bodies[chosen], conditions, call) : cudaSuccess;
}

cudaError_t GraphPlans::run(PlannedNode& node, PlannedConditions& conditions,
                            const LaunchCall& call) {
  auto& memory = the_tracer().memory();
  switch (node.type) {
    case cudaGraphNodeTypeKernel:
      return run_kernel(*node.alone, conditions, call);
    case cudaGraphNodeTypeGraph:
      return run(node.bodies.at(0), conditions, call);
    case cudaGraphNodeTypeConditional:
      return run_conditional(node, conditions, call);
    case cudaGraphNodeTypeMemAlloc: {
      auto* const stand_in = stand_in_for(pointer_to(node.memory.address), node.memory.bytes);
      allocated_[node.memory.address] = stand_in;
      memory.remove_allocation(stand_in);
      memory.add_allocation(stand_in, node.memory.bytes, AllocationKind::device);
      return cudaSuccess;
    }
    case cudaGraphNodeTypeMemFree:
      memory.remove_allocation(allocated_[node.memory.address]);
      return cudaSuccess;
    default:
      return node.alone ? node.alone->launch(call.stream) : cudaSuccess;
  }
}

cudaError_t GraphPlans::run(Plan& plan, PlannedConditions& conditions, const LaunchCall& call) {
  for (auto& node : plan) {
    if (const auto error = node.is_enabled ? run(node, conditions, call) : cudaSuccess;
        error != cudaSuccess) {
      return error;
    }
  }
  return cudaSuccess;
}

cudaError_t GraphPlans::launch(cudaGraphExec_t executable, const LaunchCall& call) {
  auto& [plan, conditions] = executable_of(executable);
  const RelaxedCaptureMode relaxed;
  wait_for_gpu(call.stream);  // which covers its earlier launches in other streams
  for (auto& [handle, condition] : conditions) {
    condition.value = condition.at_launch.value_or(condition.value);
  }
  return run(plan, conditions, call);
}

}  // namespace twinptx::runtime::tracer
