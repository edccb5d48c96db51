// On a GPU, memory must be recorded between the kernels of a graph. So the program's executable is
// never launched. The tracer keeps a plan beside it, in which each node is a graph by itself, and
// launches those one by one. Two things cannot leave their graph, and are stood in for:
//
// - Memory. An allocation node's address is mapped only by its own graph. The program is given
//   ordinary memory instead, which is never freed.
// - Conditions. Handles count from 1 in each graph (H200, CUDA 13.0), so a kernel's own graph gets
//   as many. They start with their present values, and conditional nodes write out the new ones.
#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/tracer/lone_node.h"

namespace twinptx::runtime::tracer {

struct PlannedNode;
// In an order that is the same for two graphs of which one can update the other.
using Plan = std::vector<PlannedNode>;

struct PlannedNode {
  cudaGraphNode_t id = nullptr;  // as the program knows it
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  bool is_enabled = true;
  std::unique_ptr<LoneNode> alone;  // unless it is empty, or one of the kinds below
  AddressRange memory;              // the node's own address, if it allocates or frees
  cudaConditionalNodeParams conditional{};
  std::vector<Plan> bodies;  // of a child graph too
};

// All members need the tracer's lock.
class GraphPlans {
 public:
  // What no call tells afterwards.
  void note_handle(cudaGraph_t graph, cudaGraphConditionalHandle handle,
                   std::optional<unsigned> at_launch);
  void note_conditional(cudaGraphNode_t node, const cudaConditionalNodeParams& parameters);

  // The memory that the program gets in place of an allocation node's.
  void* stand_in_for(const void* address, std::size_t bytes);
  // Null unless the pointer is such memory.
  [[nodiscard]] void* address_behind(const void* stand_in) const;
  // The device has been reset.
  void forget_memory();

  // After the runtime has done the same.
  void instantiate(cudaGraphExec_t executable, cudaGraph_t graph);
  void update(cudaGraphExec_t executable, cudaGraph_t graph);
  void update_child(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t graph);
  void destroy(cudaGraphExec_t executable) { executables_.erase(executable); }
  // Throws if there is none.
  PlannedNode& node_of(cudaGraphExec_t executable, cudaGraphNode_t node);

  // `call` tells of the program's call, with its stream.
  cudaError_t launch(cudaGraphExec_t executable, const LaunchCall& call);

 private:
  struct Executable {
    Plan plan;
    PlannedConditions conditions;
  };
  struct ConditionalNode {
    cudaConditionalNodeParams parameters{};
    std::vector<cudaGraph_t> bodies;
  };

  Executable& executable_of(cudaGraphExec_t handle);
  Plan plan_of(cudaGraph_t graph, PlannedConditions& conditions, std::vector<cudaGraph_t> around);
  void plan_conditional(PlannedNode& node, PlannedConditions& conditions,
                        const std::vector<cudaGraph_t>& around);
  cudaError_t run(Plan& plan, PlannedConditions& conditions, const LaunchCall& call);
  cudaError_t run(PlannedNode& node, PlannedConditions& conditions, const LaunchCall& call);
  cudaError_t run_conditional(PlannedNode& node, PlannedConditions& conditions,
                              const LaunchCall& call);

  std::map<cudaGraphExec_t, Executable> executables_;
  std::map<cudaGraph_t, std::map<cudaGraphConditionalHandle, std::optional<unsigned>>> handles_;
  std::map<cudaGraphNode_t, ConditionalNode> conditionals_;
  // CUDA gives one address to several nodes whose memory is never there at once.
  std::map<std::pair<std::uint64_t, std::size_t>, void*> stand_ins_;  // by address and size
  std::map<const void*, void*> addresses_;                            // by stand-in
  std::map<std::uint64_t, void*> allocated_;                          // the latest, by address
};

GraphPlans& the_graph_plans();

}  // namespace twinptx::runtime::tracer
