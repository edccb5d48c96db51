// Instantiated graphs. Each is a copy of its graph, which only an update changes.
//
// A launch gives the nodes to streams of the executable's own, its lanes. The nodes of a lane form
// a path, and every other edge is a wait, so the race check sees the graph's order and no more.
#pragma once

#include <functional>

#include "runtime/core/graphs.h"

namespace twinptx::runtime {

struct ExecutableGraph;

struct ExecutableNode {
  struct Dependency {
    std::size_t index = 0;
    EdgeData data;

    bool operator==(const Dependency&) const = default;
  };

  NodeId id{};  // in the graph that was instantiated
  Action action;
  std::vector<ExecutableGraph> bodies;
  std::vector<Dependency> dependencies;
  bool is_last = false;  // none depends on it
  bool is_enabled = true;
  std::size_t lane = 0;
  std::size_t testing_lane = 0;  // of a conditional
};

struct ExecutableGraph {
  std::vector<ExecutableNode> nodes;  // oldest first
  std::vector<std::size_t> order;     // in which they run
  std::vector<Condition> conditions;
  std::vector<emulator::Address> condition_words;  // made by the first launch
};

// The values of these two are CUDA's.
enum class InstantiateResult : std::uint8_t {
  success,
  error,
  has_cycle,
  node_not_allowed,  // in the body of a conditional
  memory_not_allowed,
  unused_condition,
};

enum class UpdateResult : std::uint8_t {
  success = 0,
  error = 1,
  topology_changed = 2,
  node_type_changed = 3,
  parameters_changed = 5,
  not_supported = 6,
  attributes_changed = 8,
};

template <class Outcome>
struct NodeReport {
  Outcome result = Outcome::success;
  NodeId node{};  // to blame, if any is
  NodeId dependency{};
};

struct Executable {
  ExecutableGraph root;
  GraphId source{};
  std::vector<std::shared_ptr<void>> user_objects;
  bool frees_on_launch = false;  // what its last launch allocated and nothing has freed
  unsigned long long flags = 0;  // kept for the program to read back
  std::size_t lane_count = 1;    // the first is for the start and the end of a launch
  std::vector<StreamId> lanes;   // made by the first launch
};

// Lets a tool follow a launch. Each is called in its turn among the nodes, and may be empty.
struct GraphObservers {
  std::function<void()> before_kernel;
  std::function<void(const Launch&)> after_kernel;
  std::function<void(const Allocate&)> allocated;
  std::function<void(emulator::Address)> freed;
};

class Executables {
 public:
  Executables(Handles& handles, Graphs& graphs) : handles_(handles), graphs_(graphs) {}

  Result<ExecutableId> instantiate(GraphId graph, NodeReport<InstantiateResult>& report);
  // Null unless it is live.
  Executable* find(ExecutableId id);
  // The node may be one of a body.
  ExecutableNode* find(ExecutableId id, NodeId node);

  // These change nothing unless they succeed. Whether a node is enabled stays as it is.
  NodeReport<UpdateResult> update(Executable& executable, GraphId graph);
  Status update_child(Executable& executable, ExecutableNode& node, GraphId graph);
  static Status update_node(ExecutableNode& node, Action action);

 private:
  friend class Device;  // which destroys them, behind their launches

  ExecutableGraph copy_of(GraphId id, std::vector<std::shared_ptr<void>>& user_objects);

  Handles& handles_;
  Graphs& graphs_;
  std::map<ExecutableId, Executable> executables_;
};

}  // namespace twinptx::runtime
