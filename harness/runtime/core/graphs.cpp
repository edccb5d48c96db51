#include "runtime/core/graphs.h"

#include <algorithm>
#include <set>
#include <utility>

namespace twinptx::runtime {
namespace {

bool leads_to(const Edges& edges, NodeId node) {
  return std::ranges::find(edges, node, &Edge::node) != edges.end();
}

bool drop_edge(Edges& edges, NodeId node) {
  return std::erase_if(edges, [&](const Edge& edge) { return edge.node == node; }) > 0;
}

bool allows_bodies(Conditional::Kind kind, unsigned count) {
  switch (kind) {
    case Conditional::Kind::if_else:
      return count == 1 || count == 2;
    case Conditional::Kind::loop:
      return count == 1;
    case Conditional::Kind::choice:
      return count > 0;
  }
  return false;
}

}  // namespace

bool is_same_kind(const Action& first, const Action& second) {
  const auto* const work = std::get_if<Work>(&first);
  return first.index() == second.index() &&
         (work == nullptr || work->index() == std::get<Work>(second).index());
}

GraphId Graphs::create() {
  const auto id = handles_.next<GraphId>();
  graphs_.try_emplace(id);
  return id;
}

Graph* Graphs::find(GraphId id) {
  const auto entry = graphs_.find(id);
  return entry == graphs_.end() ? nullptr : &entry->second;
}

Node* Graphs::find(NodeId id) {
  const auto entry = nodes_.find(id);
  return entry == nodes_.end() ? nullptr : &entry->second;
}

void Graphs::erase(GraphId id) {
  for (const auto node : graphs_.at(id).nodes) {
    for (const auto body : nodes_.at(node).bodies) {
      erase(body);
    }
    nodes_.erase(node);
  }
  graphs_.erase(id);
}

Status Graphs::destroy(GraphId id) {
  const auto* const graph = find(id);
  if (graph == nullptr || graph->owner) {
    return Status::invalid_value;
  }
  if (graph->is_being_captured) {
    return Status::illegal_state;
  }
  erase(id);
  return Status::success;
}

bool Graphs::has_memory_nodes(GraphId id) {
  return std::ranges::any_of(graphs_.at(id).nodes, [&](NodeId node) {
    const auto& action = nodes_.at(node).action;
    return std::holds_alternative<Allocate>(action) || work_of<Free>(action) != nullptr;
  });
}

bool Graphs::is_unique(GraphId id) {
  return has_memory_nodes(id) || std::ranges::any_of(graphs_.at(id).nodes, [&](NodeId each) {
           const auto& node = nodes_.at(each);
           return std::holds_alternative<Conditional>(node.action) ||
                  (!node.bodies.empty() && is_unique(node.bodies.front()));
         });
}

void Graphs::adopt(NodeId owner, GraphId body) {
  nodes_.at(owner).bodies.push_back(body);
  graphs_.at(body).owner = owner;
}

GraphId Graphs::copy(GraphId id) {
  const auto made = create();
  const auto& original = graphs_.at(id);
  graphs_.at(made).user_objects = original.user_objects;
  std::map<NodeId, NodeId> copies;
  for (const auto node : original.nodes) {
    copies[node] = graphs_.at(made).nodes.emplace_back(handles_.next<NodeId>());
  }
  for (const auto& [from, to] : copies) {
    auto& node = nodes_[to] = nodes_.at(from);
    node.graph = made;
    node.original = from;
    for (auto* const edges : {&node.dependencies, &node.dependents}) {
      for (auto& edge : *edges) {
        edge.node = copies.at(edge.node);
      }
    }
    for (const auto body : std::exchange(node.bodies, {})) {
      adopt(to, copy(body));
    }
  }
  return made;
}

Result<GraphId> Graphs::clone(GraphId id) {
  if (find(id) == nullptr) {
    return {Status::invalid_value};
  }
  if (is_unique(id)) {
    return {Status::not_supported};
  }
  return {Status::success, copy(id)};
}

bool Graphs::are_nodes_of(GraphId id, const Edges& edges) {
  return find(id) != nullptr && std::ranges::all_of(edges, [&](const Edge& edge) {
           return nodes_.contains(edge.node) && nodes_.at(edge.node).graph == id;
         });
}

emulator::LaunchPoint point_of(const EdgeData& edge) {
  using enum emulator::LaunchPoint;
  if (edge.port == EdgeData::Port::launch_completion) {
    return edge.type == EdgeData::Type::programmatic ? block_start : launch_completion;
  }
  return edge.port == EdgeData::Port::programmatic ? trigger : end;
}

EdgeData edge_from(emulator::LaunchPoint point) {
  switch (point) {
    case emulator::LaunchPoint::trigger:
      return {EdgeData::Port::programmatic, EdgeData::Type::programmatic};
    case emulator::LaunchPoint::block_start:
      return {EdgeData::Port::launch_completion, EdgeData::Type::programmatic};
    case emulator::LaunchPoint::launch_completion:
      return {EdgeData::Port::launch_completion, EdgeData::Type::full};
    case emulator::LaunchPoint::end:
      break;
  }
  return {};
}

// Only a kernel has other ports than its completion, and only a kernel can start early.
bool Graphs::suits(const Edge& from, const Action& to) {
  using Port = EdgeData::Port;
  if (from.data == EdgeData{}) {
    return true;
  }
  if (work_of<Launch>(nodes_.at(from.node).action) == nullptr) {
    return false;
  }
  if (from.data.type == EdgeData::Type::full) {
    return from.data.port == Port::launch_completion;
  }
  return from.data.type == EdgeData::Type::programmatic && work_of<Launch>(to) != nullptr &&
         (from.data.port == Port::programmatic || from.data.port == Port::launch_completion);
}

Status Graphs::check_dependencies(GraphId id, const Edges& dependencies, const Action& action) {
  if (!are_nodes_of(id, dependencies)) {
    return Status::invalid_value;
  }
  std::set<NodeId> named;
  for (const auto& edge : dependencies) {
    if (!named.insert(edge.node).second || !suits(edge, action)) {
      return Status::invalid_value;
    }
  }
  return Status::success;
}

Result<NodeId> Graphs::add_node(GraphId id, const Edges& dependencies, Action action) {
  if (const auto status = check_dependencies(id, dependencies, action); status != Status::success) {
    return {status};
  }
  if (const auto* const free = work_of<Free>(action);
      free && !memory_.add_free(free->address, id)) {
    return {Status::invalid_value};
  }
  const auto added = graphs_.at(id).nodes.emplace_back(handles_.next<NodeId>());
  nodes_[added] = {.graph = id, .action = std::move(action), .dependencies = dependencies};
  for (const auto& edge : dependencies) {
    nodes_.at(edge.node).dependents.push_back({added, edge.data});
  }
  return {Status::success, added};
}

Result<NodeId> Graphs::add_allocation(GraphId id, const Edges& dependencies, std::uint64_t bytes) {
  if (bytes == 0 || find(id) == nullptr) {
    return {Status::invalid_value};
  }
  const auto address = memory_.reserve(bytes, id);
  if (address == 0) {
    return {Status::out_of_memory};
  }
  return add_node(id, dependencies, Allocate{address, bytes});
}

Result<NodeId> Graphs::add_child(GraphId id, const Edges& dependencies, GraphId child,
                                 bool takes_it) {
  const auto status = check_dependencies(id, dependencies, ChildGraph{});
  if (status != Status::success || find(child) == nullptr || child == id) {
    return {Status::invalid_value};
  }
  if (takes_it && (find(child)->owner || find(child)->is_being_captured)) {
    return {Status::invalid_value};
  }
  const auto body = takes_it ? Result<GraphId>{Status::success, child} : clone(child);
  if (body.status != Status::success) {
    return {body.status};
  }
  const auto added = add_node(id, dependencies, ChildGraph{});
  adopt(added.value, body.value);
  return added;
}

Status Graphs::replace_child(NodeId id, GraphId child) {
  const auto body = clone(child);
  if (body.status == Status::success) {
    erase(std::exchange(nodes_.at(id).bodies, {}).at(0));
    adopt(id, body.value);
  }
  return body.status;
}

Graph& Graphs::holder_of_conditions(GraphId id) {
  auto& graph = graphs_.at(id);
  if (graph.owner && std::holds_alternative<Conditional>(nodes_.at(*graph.owner).action)) {
    return holder_of_conditions(nodes_.at(*graph.owner).graph);
  }
  return graph;
}

Result<std::uint64_t> Graphs::add_condition(GraphId id, std::optional<std::uint32_t> at_launch) {
  if (find(id) == nullptr) {
    return {Status::invalid_value};
  }
  auto& conditions = holder_of_conditions(id).conditions;
  conditions.push_back({at_launch});
  return {Status::success, conditions.size()};
}

Result<NodeId> Graphs::add_conditional(GraphId id, const Edges& dependencies,
                                       Conditional conditional, unsigned bodies) {
  if (find(id) == nullptr || !allows_bodies(conditional.kind, bodies)) {
    return {Status::invalid_value};
  }
  auto& conditions = holder_of_conditions(id).conditions;
  const auto index = conditional.handle - 1;
  if (index >= conditions.size() || conditions[index].is_used) {
    return {Status::invalid_value};
  }
  const auto added = add_node(id, dependencies, conditional);
  if (added.status == Status::success) {
    conditions[index].is_used = true;
    while (bodies-- > 0) {
      adopt(added.value, create());
    }
  }
  return added;
}

Status Graphs::destroy(NodeId id) {
  const auto* const node = find(id);
  if (node == nullptr) {
    return Status::invalid_value;
  }
  if (has_memory_nodes(node->graph)) {
    return Status::not_supported;
  }
  for (const auto& edge : node->dependencies) {
    drop_edge(nodes_.at(edge.node).dependents, id);
  }
  for (const auto& edge : node->dependents) {
    drop_edge(nodes_.at(edge.node).dependencies, id);
  }
  for (const auto body : node->bodies) {
    erase(body);
  }
  std::erase(graphs_.at(node->graph).nodes, id);
  nodes_.erase(id);
  return Status::success;
}

Status Graphs::add_edge(GraphId id, const Edge& from, NodeId to) {
  if (!are_nodes_of(id, {from, {to}}) || from.node == to) {
    return Status::invalid_value;
  }
  auto& later = nodes_.at(to);
  if (leads_to(later.dependencies, from.node) || !suits(from, later.action)) {
    return Status::invalid_value;
  }
  later.dependencies.push_back(from);
  nodes_.at(from.node).dependents.push_back({to, from.data});
  return Status::success;
}

Status Graphs::remove_edge(GraphId id, NodeId from, NodeId to) {
  if (!are_nodes_of(id, {{from}, {to}})) {
    return Status::invalid_value;
  }
  if (has_memory_nodes(id)) {
    return Status::not_supported;
  }
  drop_edge(nodes_.at(from).dependents, to);
  return drop_edge(nodes_.at(to).dependencies, from) ? Status::success : Status::invalid_value;
}

UserObjectId Graphs::add_user_object(std::shared_ptr<void> object, std::uint64_t count) {
  const auto id = handles_.next<UserObjectId>();
  user_objects_[id] = object;
  own_references_[id] = {std::move(object), count};
  return id;
}

std::map<UserObjectId, References>* Graphs::references_of(std::optional<GraphId> holder) {
  if (!holder) {
    return &own_references_;
  }
  return find(*holder) == nullptr ? nullptr : &find(*holder)->user_objects;
}

Status Graphs::retain(UserObjectId id, std::uint64_t count, std::optional<GraphId> holder) {
  auto* const references = references_of(holder);
  if (references == nullptr || count == 0 || !user_objects_.contains(id) ||
      user_objects_.at(id).expired()) {
    return Status::invalid_value;
  }
  auto& held = (*references)[id];
  held = {user_objects_.at(id).lock(), held.count + count};
  return Status::success;
}

Status Graphs::release(UserObjectId id, std::uint64_t count, std::optional<GraphId> holder) {
  auto* const references = references_of(holder);
  if (references == nullptr || count == 0 || !references->contains(id) ||
      references->at(id).count < count) {
    return Status::invalid_value;
  }
  references->at(id).count -= count;
  if (references->at(id).count == 0) {
    references->erase(id);
  }
  return Status::success;
}

}  // namespace twinptx::runtime
