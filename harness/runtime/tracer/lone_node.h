// One node of a program's graph, launched by itself on a GPU: see graph_plans.h.
#pragma once

#include <driver_types.h>
#include <fmt/format.h>

#include <map>
#include <optional>

#include "runtime/tracer/next_runtime.h"
#include "runtime/tracer/tracer.h"

namespace twinptx::runtime::tracer {

// Whether the runtime is CUDA 12's, whose calls take the data of edges only under names with _v2.
bool has_short_graph_calls();

inline constexpr cudaGraphNode_t* no_nodes = nullptr;
inline constexpr cudaGraphEdgeData* no_edge_data = nullptr;

template <class... Arguments>
void graph_call(const char* name, Arguments... arguments) {
  require_success(call_runtime(name, arguments...),
                  fmt::format("take a graph apart with {}", name));
}

// A node in a graph of its own.
class LoneNode {
 public:
  LoneNode(cudaGraphNode_t original, cudaGraphNodeType type);
  LoneNode(const LoneNode&) = delete;
  LoneNode& operator=(const LoneNode&) = delete;
  ~LoneNode();

  [[nodiscard]] cudaGraph_t graph() const { return graph_; }
  [[nodiscard]] cudaGraphNode_t node() const { return node_; }
  cudaError_t launch(cudaStream_t stream);
  // Its parameters have changed.
  void forget_executable();

 private:
  cudaGraph_t graph_ = nullptr;
  cudaGraphNode_t node_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

struct PlannedCondition {
  std::optional<unsigned> at_launch;
  unsigned value = 0;
  unsigned choices = 0;  // the bodies of a switch, or else 0
};
using PlannedConditions = std::map<cudaGraphConditionalHandle, PlannedCondition>;

// Traces the launch, and updates the conditions. A library's kernel goes unrecorded, as it would
// outside a graph.
cudaError_t run_kernel(LoneNode& kernel, PlannedConditions& conditions, LaunchCall call);

}  // namespace twinptx::runtime::tracer
