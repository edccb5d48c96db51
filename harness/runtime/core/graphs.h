// The graphs that a program has made, and the ways to edit one. Which call gives which status was
// seen on an H200 under CUDA 13.0: see tests/cli/programs/graph_answers.cu.
#pragma once

#include "runtime/core/graph.h"
#include "runtime/core/graph_memory.h"

namespace twinptx::runtime {

class Graphs {
 public:
  Graphs(Handles& handles, GraphMemory& memory) : handles_(handles), memory_(memory) {}

  GraphId create();
  Status destroy(GraphId id);
  Result<GraphId> clone(GraphId id);
  // Null unless it is live.
  Graph* find(GraphId id);
  Node* find(NodeId id);

  // The caller has checked what the action refers to, as Device::check_action does.
  Result<NodeId> add_node(GraphId id, const Edges& dependencies, Action action);
  Result<NodeId> add_allocation(GraphId id, const Edges& dependencies, std::uint64_t bytes);
  // The node gets a clone of the child, unless it takes the child itself.
  Result<NodeId> add_child(GraphId id, const Edges& dependencies, GraphId child, bool takes_it);
  Result<NodeId> add_conditional(GraphId id, const Edges& dependencies, Conditional conditional,
                                 unsigned bodies);
  Result<std::uint64_t> add_condition(GraphId id, std::optional<std::uint32_t> at_launch);
  Status replace_child(NodeId id, GraphId child);
  Status destroy(NodeId id);

  Status add_edge(GraphId id, const Edge& from, NodeId to);
  Status remove_edge(GraphId id, NodeId from, NodeId to);
  [[nodiscard]] bool are_nodes_of(GraphId id, const Edges& edges);

  // Whether it has memory nodes or conditional ones, which allow no clone and one instance.
  bool is_unique(GraphId id);

  // The program starts with `count` references.
  UserObjectId add_user_object(std::shared_ptr<void> object, std::uint64_t count);
  // The references are the graph's, or with none the program's own.
  Status retain(UserObjectId id, std::uint64_t count, std::optional<GraphId> holder);
  Status release(UserObjectId id, std::uint64_t count, std::optional<GraphId> holder);

 private:
  Status check_dependencies(GraphId id, const Edges& dependencies, const Action& action);
  bool suits(const Edge& from, const Action& to);
  bool has_memory_nodes(GraphId id);
  GraphId copy(GraphId id);
  void adopt(NodeId owner, GraphId body);
  void erase(GraphId id);
  Graph& holder_of_conditions(GraphId id);
  std::map<UserObjectId, References>* references_of(std::optional<GraphId> holder);

  Handles& handles_;
  GraphMemory& memory_;
  std::map<GraphId, Graph> graphs_;
  std::map<NodeId, Node> nodes_;
  std::map<UserObjectId, std::weak_ptr<void>> user_objects_;
  std::map<UserObjectId, References> own_references_;
};

}  // namespace twinptx::runtime
