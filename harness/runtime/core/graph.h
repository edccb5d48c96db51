// A graph: work that is recorded and not run, with edges in place of the order of a stream.
#pragma once

#include <any>
#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "runtime/core/handles.h"
#include "runtime/core/work.h"

namespace twinptx::runtime {

enum class GraphId : std::uint64_t {};
enum class NodeId : std::uint64_t {};
enum class ExecutableId : std::uint64_t {};
enum class UserObjectId : std::uint64_t {};

// The values are CUDA's.
struct EdgeData {
  enum class Port : std::uint8_t { completion, programmatic, launch_completion };
  enum class Type : std::uint8_t { full, programmatic };
  Port port = Port::completion;  // of the node that comes first
  Type type = Type::full;

  bool operator==(const EdgeData&) const = default;
};

// How far the first node must have come, and the edge that says so.
emulator::LaunchPoint point_of(const EdgeData& edge);
EdgeData edge_from(emulator::LaunchPoint point);

// An edge, as one of its ends sees it.
struct Edge {
  NodeId node{};
  EdgeData data;
};
using Edges = std::vector<Edge>;

struct NoAction {};

// Of memory whose address is from GraphMemory::reserve.
struct Allocate {
  emulator::Address address = 0;
  std::uint64_t bytes = 0;
};

struct ChildGraph {};

struct Conditional {
  enum class Kind : std::uint8_t { if_else, loop, choice };  // if, while and switch
  std::uint64_t handle = 0;                                  // from 1, in its outermost graph
  Kind kind = Kind::if_else;

  bool operator==(const Conditional&) const = default;
};

// The Work is no HostFunction, since that can be submitted only once, and no Inspection.
using Action = std::variant<NoAction, Work, HostCall, Allocate, ChildGraph, Conditional>;

// Null unless the action is that kind of Work.
template <class Item>
const Item* work_of(const Action& action) {
  return std::get_if<Item>(std::get_if<Work>(&action));
}

bool is_same_kind(const Action& first, const Action& second);

struct Node {
  GraphId graph{};
  Action action;
  std::vector<GraphId> bodies;  // of a child graph or a conditional
  Edges dependencies;           // these two are in the order in which they were added
  Edges dependents;
  NodeId original{};  // if its graph is a clone

  // An API keeps these for the program to read back.
  std::any parameters;
  std::map<int, std::any> hints;
};

// The value behind a conditional handle.
struct Condition {
  std::optional<std::uint32_t> at_launch;  // else it stays as the last launch left it
  bool is_used = false;
};

// The program's object is destroyed with the last copy of `object`.
struct References {
  std::shared_ptr<void> object;
  std::uint64_t count = 0;
};

struct Graph {
  std::vector<NodeId> nodes;  // oldest first
  std::optional<NodeId> owner;
  std::vector<Condition> conditions;  // a body has none, and uses those around it
  std::map<UserObjectId, References> user_objects;
  bool is_being_captured = false;
};

}  // namespace twinptx::runtime
