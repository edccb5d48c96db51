// The calls that make graphs, and that edit or ask about their structure.

#include "runtime/cudart/graphs.h"

#include <fstream>
#include <future>
#include <thread>

namespace twinptx::runtime::cudart {
namespace {

// `body` takes the Graphs and the Graph.
template <class Body>
cudaError_t about_graph(cudaGraph_t handle, Body body) {
  return device_call([&](Device& device) {
    auto* const graph = device.graphs().find(id_of(handle));
    return graph == nullptr ? cudaErrorInvalidValue : body(device.graphs(), *graph);
  });
}

// With no `nodes` it only counts. Else `count` says how many fit, and the spare ones become null.
cudaError_t list_nodes(const Edges& edges, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                       std::size_t* count) {
  if (nodes == nullptr) {
    return store(count, edges.size());
  }
  if (count == nullptr || (*count == 0 && !edges.empty())) {
    return cudaErrorInvalidValue;
  }
  for (std::size_t at = 0; at < *count; ++at) {
    const auto edge = at < edges.size() ? edges[at] : Edge{};
    nodes[at] = handle_of<cudaGraphNode_t>(edge.node);
    if (data != nullptr) {
      data[at] = api_form_of(edge.data);
    } else if (edge.data != EdgeData{}) {
      return cudaErrorLossyQuery;
    }
  }
  return store(count, std::min(*count, edges.size()));
}

cudaError_t list_nodes_of(cudaGraph_t handle, bool only_roots, cudaGraphNode_t* nodes,
                          std::size_t* count) {
  return about_graph(handle, [&](Graphs& graphs, const Graph& graph) {
    Edges listed;
    for (const auto node : graph.nodes) {
      if (!only_roots || graphs.find(node)->dependencies.empty()) {
        listed.push_back({node});
      }
    }
    return list_nodes(listed, nodes, nullptr, count);
  });
}

// `change` takes the Graphs, and the two ends of one edge.
template <class Change>
cudaError_t change_edges(cudaGraph_t handle, const std::optional<Edges>& from,
                         const cudaGraphNode_t* to, Change change) {
  return about_graph(handle, [&](Graphs& graphs, const Graph&) {
    if (!from || (to == nullptr && !from->empty())) {
      return cudaErrorInvalidValue;
    }
    auto status = Status::success;
    for (std::size_t at = 0; at < from->size() && status == Status::success; ++at) {
      status = change(graphs, (*from)[at], id_of(to[at]));
    }
    return error_of(status);
  });
}

std::string_view label_of(const Node& node) {
  constexpr std::string_view by_type[] = {"",
                                          "copy",
                                          "memset",
                                          "host function",
                                          "child graph",
                                          "empty",
                                          "event wait",
                                          "event record",
                                          "",
                                          "",
                                          "allocation",
                                          "free",
                                          "",
                                          "conditional"};
  if (const auto* const launch = work_of<Launch>(node.action)) {
    return the_device().modules().find_kernel(launch->kernel)->info.symbol;
  }
  return by_type[type_of(node.action)];
}

void print_dot(std::ostream& out, Graphs& graphs, GraphId id) {
  const auto number = [](auto handle) { return static_cast<std::uint64_t>(handle); };
  out << "subgraph cluster_" << number(id) << " {\n";
  for (const auto each : graphs.find(id)->nodes) {
    const auto& node = *graphs.find(each);
    out << number(each) << " [label=\"" << label_of(node) << "\"];\n";
    for (const auto& edge : node.dependencies) {
      out << number(edge.node) << " -> " << number(each) << ";\n";
    }
    for (const auto body : node.bodies) {
      print_dot(out, graphs, body);
    }
  }
  out << "}\n";
}

// The destructor has a thread of its own, since it may take a lock that this one holds.
void destroy_user_object(HostCall destructor) {
  std::packaged_task<void()> task(destructor);
  const auto done = task.get_future();
  std::thread(std::move(task)).detach();
  done.wait_for(std::chrono::milliseconds(200));
}

}  // namespace

std::optional<Edges> edges_of(const cudaGraphNode_t* nodes, const cudaGraphEdgeData* data,
                              std::size_t count) {
  if (nodes == nullptr && count > 0) {
    return std::nullopt;
  }
  Edges edges;
  for (std::size_t at = 0; at < count; ++at) {
    const auto given = data != nullptr ? data[at] : cudaGraphEdgeData{};
    if (given.to_port != 0) {
      return std::nullopt;
    }
    edges.push_back(
        {id_of(nodes[at]), {EdgeData::Port{given.from_port}, EdgeData::Type{given.type}}});
  }
  return edges;
}

cudaGraphEdgeData api_form_of(EdgeData data) {
  return {.from_port = static_cast<unsigned char>(data.port),
          .type = static_cast<unsigned char>(data.type)};
}

cudaError_t add_edges(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                      const cudaGraphEdgeData* data, std::size_t count) {
  return change_edges(graph, edges_of(from, data, count), to,
                      [&](Graphs& graphs, const Edge& edge, NodeId later) {
                        return graphs.add_edge(id_of(graph), edge, later);
                      });
}

cudaError_t remove_edges(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                         std::size_t count) {
  return change_edges(graph, edges_of(from, nullptr, count), to,
                      [&](Graphs& graphs, const Edge& edge, NodeId later) {
                        return graphs.remove_edge(id_of(graph), edge.node, later);
                      });
}

cudaError_t list_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                       cudaGraphEdgeData* data, std::size_t* count) {
  return about_graph(graph, [&](Graphs& graphs, const Graph& known) {
    if (count == nullptr || (from == nullptr) != (to == nullptr)) {
      return cudaErrorInvalidValue;
    }
    Edges starts;
    Edges ends;
    for (const auto node : known.nodes) {
      for (const auto& edge : graphs.find(node)->dependents) {
        starts.push_back({node});
        ends.push_back(edge);
      }
    }
    auto room = *count;
    list_nodes(starts, from, nullptr, &room);
    return list_nodes(ends, to, data, count);
  });
}

cudaError_t list_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                              std::size_t* count) {
  return about_node(node, cudaGraphNodeTypeCount, [&](Device&, const Node& known) {
    return list_nodes(known.dependencies, nodes, data, count);
  });
}

cudaError_t list_dependents(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                            std::size_t* count) {
  return about_node(node, cudaGraphNodeTypeCount, [&](Device&, const Node& known) {
    return list_nodes(known.dependents, nodes, data, count);
  });
}

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return device_call([&](Device& device) {
    if (graph == nullptr || flags != 0) {
      return cudaErrorInvalidValue;
    }
    return store(graph, handle_of<cudaGraph_t>(device.graphs().create()));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return device_call(
      [&](Device& device) { return error_of(device.graphs().destroy(id_of(graph))); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return device_call(
      [&](Device& device) { return error_of(device.graphs().destroy(id_of(node))); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return device_call(
      [&](Device& device) { return store_handle(clone, device.graphs().clone(id_of(graph))); });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return about_graph(clone, [&](Graphs& graphs, const Graph& graph) {
    const auto found = std::ranges::find(graph.nodes, id_of(original),
                                         [&](NodeId each) { return graphs.find(each)->original; });
    if (original == nullptr || found == graph.nodes.end()) {
      return cudaErrorInvalidValue;
    }
    return store(node, handle_of<cudaGraphNode_t>(*found));
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return list_nodes_of(graph, /*only_roots=*/false, nodes, count);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return list_nodes_of(graph, /*only_roots=*/true, nodes, count);
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned value, unsigned flags) {
  return device_call([&](Device& device) {
    if (handle == nullptr || flags > cudaGraphCondAssignDefault) {
      return cudaErrorInvalidValue;
    }
    const auto at_launch = flags != 0 ? std::optional(value) : std::nullopt;
    return store(handle, device.graphs().add_condition(id_of(graph), at_launch));
  });
}

// It shows the nodes and the edges, whatever the flags ask for.
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path) {
  return about_graph(graph, [&](Graphs& graphs, const Graph&) {
    if (path == nullptr) {
      return cudaErrorInvalidValue;
    }
    std::ofstream file(path);
    file << "digraph dot {\n";
    print_dot(file, graphs, id_of(graph));
    file << "}\n";
    return file.flush() ? cudaSuccess : cudaErrorOperatingSystem;
  });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destructor,
                                 unsigned count, unsigned flags) {
  return device_call([&](Device& device) {
    if (object == nullptr || destructor == nullptr || count == 0 ||
        flags != cudaUserObjectNoDestructorSync) {
      return cudaErrorInvalidValue;
    }
    const std::shared_ptr<void> owner(new HostCall{destructor, data}, [](HostCall* call) {
      destroy_user_object(*std::unique_ptr<HostCall>(call));
    });
    return store(object,
                 handle_of<cudaUserObject_t>(device.graphs().add_user_object(owner, count)));
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  return device_call([&](Device& device) {
    return error_of(device.graphs().retain(id_of(object), count, std::nullopt));
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return device_call([&](Device& device) {
    return error_of(device.graphs().release(id_of(object), count, std::nullopt));
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  return about_graph(graph, [&](Graphs& graphs, const Graph&) {
    if (flags > cudaGraphUserObjectMove ||
        graphs.retain(id_of(object), count, id_of(graph)) != Status::success) {
      return cudaErrorInvalidValue;
    }
    return flags == 0 ? cudaSuccess : cudaUserObjectRelease(object, count);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  return device_call([&](Device& device) {
    return error_of(device.graphs().release(id_of(object), count, id_of(graph)));
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
