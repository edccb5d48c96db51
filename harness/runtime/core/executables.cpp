#include "runtime/core/executables.h"

#include <algorithm>
#include <set>

#include "support/text.h"

namespace twinptx::runtime {
namespace {

using InstantiateReport = NodeReport<InstantiateResult>;
using UpdateReport = NodeReport<UpdateResult>;

// The oldest node that is ready comes next. Those on a cycle are left out.
std::vector<std::size_t> topological_order(const std::vector<ExecutableNode>& nodes) {
  std::vector<std::vector<std::size_t>> dependents(nodes.size());
  std::vector<std::size_t> awaited(nodes.size());
  std::set<std::size_t> ready;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    awaited[index] = nodes[index].dependencies.size();
    for (const auto& dependency : nodes[index].dependencies) {
      dependents[dependency.index].push_back(index);
    }
    if (awaited[index] == 0) {
      ready.insert(index);
    }
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const auto dependent : dependents[order.back()]) {
      if (--awaited[dependent] == 0) {
        ready.insert(dependent);
      }
    }
  }
  return order;
}

// A body runs with no help from the host.
InstantiateResult check_in_body(const Action& action) {
  if (const auto* const copy = work_of<Copy>(action);
      copy && !(copy->to_device && copy->from_device)) {
    return InstantiateResult::memory_not_allowed;
  }
  const bool needs_host = std::holds_alternative<HostCall>(action) ||
                          std::holds_alternative<Allocate>(action) || work_of<Free>(action) ||
                          work_of<RecordEvent>(action) || work_of<WaitEvent>(action);
  return needs_host ? InstantiateResult::node_not_allowed : InstantiateResult::success;
}

InstantiateReport check_graph(const ExecutableGraph& graph, bool is_in_body) {
  if (graph.order.size() < graph.nodes.size()) {
    return {InstantiateResult::has_cycle};
  }
  if (!std::ranges::all_of(graph.conditions, &Condition::is_used)) {
    return {InstantiateResult::unused_condition};
  }
  for (const auto& node : graph.nodes) {
    const auto result = is_in_body ? check_in_body(node.action) : InstantiateResult::success;
    if (result != InstantiateResult::success) {
      return {result, node.id};
    }
    const bool is_conditional = std::holds_alternative<Conditional>(node.action);
    for (const auto& body : node.bodies) {
      if (const auto report = check_graph(body, is_in_body || is_conditional);
          report.result != InstantiateResult::success) {
        return report;
      }
    }
  }
  return {};
}

// A node goes on in the lane of a dependency, unless another has done so or it need not wait for
// its end.
void assign_lanes(ExecutableGraph& graph, std::size_t& lane_count) {
  std::vector<bool> is_continued(graph.nodes.size());
  for (const auto index : graph.order) {
    auto& node = graph.nodes[index];
    const auto open = std::ranges::find_if(node.dependencies, [&](const auto& dependency) {
      return !is_continued[dependency.index] && dependency.data == EdgeData{};
    });
    if (open == node.dependencies.end()) {
      node.lane = lane_count++;
    } else {
      node.lane = graph.nodes[open->index].lane;
      is_continued[open->index] = true;
    }
    if (std::holds_alternative<Conditional>(node.action)) {
      node.testing_lane = lane_count++;
    }
    for (auto& body : node.bodies) {
      assign_lanes(body, lane_count);
    }
  }
}

ExecutableNode* find_node(ExecutableGraph& graph, NodeId id) {
  const auto place = std::ranges::lower_bound(graph.nodes, id, {}, &ExecutableNode::id);
  if (place != graph.nodes.end() && place->id == id) {
    return &*place;
  }
  for (auto& node : graph.nodes) {
    for (auto& body : node.bodies) {
      if (auto* const found = find_node(body, id)) {
        return found;
      }
    }
  }
  return nullptr;
}

// One row may change its length, and several may not.
bool may_become(const Extent& old, const Extent& given) {
  return old.height == given.height && old.depth == given.depth &&
         (old.height * old.depth == 1 || old.width_bytes == given.width_bytes);
}

// As on an H200, a node keeps the size of its clusters whatever an update says.
bool may_become(const LaunchConfiguration& old, const LaunchConfiguration& given) {
  const auto divides = [](std::uint32_t part, std::uint32_t whole) {
    return part == 0 || whole % part == 0;
  };
  return old.cooperative == given.cooperative &&
         std::ranges::equal(old.cluster, given.grid, divides);
}

void change_action(Action& old, Action given) {
  if (auto* const launch = std::get_if<Launch>(std::get_if<Work>(&given))) {
    launch->configuration.cluster = work_of<Launch>(old)->configuration.cluster;
  }
  old = std::move(given);
}

UpdateResult check_change(const Action& old, const Action& given) {
  const auto unless = [](bool holds, UpdateResult failure) {
    return holds ? UpdateResult::success : failure;
  };
  if (!is_same_kind(old, given)) {
    return UpdateResult::node_type_changed;
  }
  if (const auto* const launch = work_of<Launch>(old)) {
    return unless(may_become(launch->configuration, work_of<Launch>(given)->configuration),
                  UpdateResult::attributes_changed);
  }
  if (const auto* const copy = work_of<Copy>(old)) {
    return unless(may_become(copy->extent, work_of<Copy>(given)->extent),
                  UpdateResult::parameters_changed);
  }
  if (const auto* const fill = work_of<Fill>(old)) {
    return unless(may_become(fill->extent, work_of<Fill>(given)->extent),
                  UpdateResult::parameters_changed);
  }
  if (const auto* const allocate = std::get_if<Allocate>(&old)) {
    return unless(allocate->address == std::get<Allocate>(given).address, UpdateResult::error);
  }
  if (const auto* const free = work_of<Free>(old)) {
    return unless(free->address == work_of<Free>(given)->address, UpdateResult::error);
  }
  if (const auto* const conditional = std::get_if<Conditional>(&old)) {
    return unless(*conditional == std::get<Conditional>(given), UpdateResult::not_supported);
  }
  return UpdateResult::success;
}

// As CUDA does, it pairs the last nodes in their order, and from there the dependencies in theirs.
class GraphUpdate {
 public:
  GraphUpdate(ExecutableGraph& old, const ExecutableGraph& given) : old_(old), given_(given) {}

  // It leaves the old graph half changed if it fails.
  UpdateReport apply() && {
    if (old_.nodes.size() != given_.nodes.size() || given_.order.size() < given_.nodes.size()) {
      return {UpdateResult::topology_changed};
    }
    auto report = pair_last_nodes();
    for (std::size_t next = 0; next < paired_.size() && report.result == UpdateResult::success;
         ++next) {
      report = update(old_.nodes[partners_.at(paired_[next])], given_.nodes[paired_[next]]);
    }
    if (report.result == UpdateResult::success &&
        old_.conditions.size() != given_.conditions.size()) {
      return {UpdateResult::not_supported};
    }
    old_.conditions = given_.conditions;
    return report;
  }

 private:
  static std::vector<std::size_t> last_nodes_of(const ExecutableGraph& graph) {
    std::vector<std::size_t> last;
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
      if (graph.nodes[index].is_last) {
        last.push_back(index);
      }
    }
    return last;
  }

  // False if either has another partner.
  bool pair(std::size_t old, std::size_t given) {
    const auto [entry, is_new] = partners_.try_emplace(given, old);
    if (!is_new) {
      return entry->second == old;
    }
    paired_.push_back(given);
    return taken_.insert(old).second;
  }

  UpdateReport pair_last_nodes() {
    const auto old = last_nodes_of(old_);
    const auto given = last_nodes_of(given_);
    if (old.size() != given.size()) {
      return {UpdateResult::topology_changed, given_.nodes[given.front()].id};
    }
    for (std::size_t at = 0; at < old.size(); ++at) {
      pair(old[at], given[at]);
    }
    return {};
  }

  UpdateReport update(ExecutableNode& old, const ExecutableNode& given) {
    if (old.dependencies.size() != given.dependencies.size()) {
      return {UpdateResult::topology_changed, given.id};
    }
    for (std::size_t at = 0; at < old.dependencies.size(); ++at) {
      const auto& [index, data] = given.dependencies[at];
      if (data != old.dependencies[at].data || !pair(old.dependencies[at].index, index)) {
        return {UpdateResult::topology_changed, given.id, given_.nodes[index].id};
      }
    }
    if (const auto result = check_change(old.action, given.action);
        result != UpdateResult::success) {
      return {result, given.id};
    }
    if (old.bodies.size() != given.bodies.size()) {
      return {UpdateResult::not_supported, given.id};
    }
    change_action(old.action, given.action);
    UpdateReport report;
    for (std::size_t at = 0; at < old.bodies.size() && report.result == UpdateResult::success;
         ++at) {
      report = GraphUpdate(old.bodies[at], given.bodies[at]).apply();
    }
    return report;
  }

  ExecutableGraph& old_;
  const ExecutableGraph& given_;
  std::map<std::size_t, std::size_t> partners_;  // of the given nodes
  std::vector<std::size_t> paired_;              // given nodes, in the order of their pairing
  std::set<std::size_t> taken_;                  // old nodes
};

UpdateReport update_whole(ExecutableGraph& old, const ExecutableGraph& given) {
  auto changed = old;
  const auto report = GraphUpdate(changed, given).apply();
  if (report.result == UpdateResult::success) {
    old = std::move(changed);
  }
  return report;
}

}  // namespace

ExecutableGraph Executables::copy_of(GraphId id, std::vector<std::shared_ptr<void>>& user_objects) {
  const auto& graph = *graphs_.find(id);
  ExecutableGraph copy{.conditions = graph.conditions};
  for (const auto each : graph.nodes) {
    const auto& node = *graphs_.find(each);
    ExecutableNode made{.id = each, .action = node.action, .is_last = node.dependents.empty()};
    for (const auto body : node.bodies) {
      made.bodies.push_back(copy_of(body, user_objects));
    }
    for (const auto& edge : node.dependencies) {
      const auto index = std::ranges::lower_bound(graph.nodes, edge.node) - graph.nodes.begin();
      made.dependencies.push_back({static_cast<std::size_t>(index), edge.data});
    }
    copy.nodes.push_back(std::move(made));
  }
  copy.order = topological_order(copy.nodes);
  for (const auto& [name, references] : graph.user_objects) {
    add_unique(user_objects, references.object);
  }
  return copy;
}

Result<ExecutableId> Executables::instantiate(GraphId graph, InstantiateReport& report) {
  report = {InstantiateResult::error};
  if (graphs_.find(graph) == nullptr) {
    return {Status::invalid_value};
  }
  const auto is_its_instance = [&](const auto& entry) { return entry.second.source == graph; };
  if (graphs_.find(graph)->owner ||
      (graphs_.is_unique(graph) && std::ranges::any_of(executables_, is_its_instance))) {
    return {Status::not_supported};
  }
  Executable made{.source = graph};
  made.root = copy_of(graph, made.user_objects);
  report = check_graph(made.root, false);
  if (report.result != InstantiateResult::success) {
    return {Status::invalid_value};
  }
  assign_lanes(made.root, made.lane_count);
  const auto id = handles_.next<ExecutableId>();
  executables_[id] = std::move(made);
  return {Status::success, id};
}

Executable* Executables::find(ExecutableId id) {
  const auto entry = executables_.find(id);
  return entry == executables_.end() ? nullptr : &entry->second;
}

ExecutableNode* Executables::find(ExecutableId id, NodeId node) {
  auto* const executable = find(id);
  return executable == nullptr ? nullptr : find_node(executable->root, node);
}

UpdateReport Executables::update(Executable& executable, GraphId graph) {
  std::vector<std::shared_ptr<void>> user_objects;
  const auto report = update_whole(executable.root, copy_of(graph, user_objects));
  if (report.result == UpdateResult::success) {
    executable.user_objects = std::move(user_objects);
  }
  return report;
}

Status Executables::update_child(Executable& executable, ExecutableNode& node, GraphId graph) {
  if (!std::holds_alternative<ChildGraph>(node.action) || graphs_.find(graph) == nullptr) {
    return Status::invalid_value;
  }
  const auto report = update_whole(node.bodies.at(0), copy_of(graph, executable.user_objects));
  return report.result == UpdateResult::success ? Status::success : Status::update_failed;
}

Status Executables::update_node(ExecutableNode& node, Action action) {
  if (!node.bodies.empty() || check_change(node.action, action) != UpdateResult::success) {
    return Status::invalid_value;
  }
  node.action = std::move(action);
  return Status::success;
}

}  // namespace twinptx::runtime
