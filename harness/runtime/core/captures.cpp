#include "runtime/core/captures.h"

#include <algorithm>
#include <cassert>
#include <set>

namespace twinptx::runtime {
namespace {

Status invalidate(Capture& capture, Status status) {
  capture.is_valid = false;
  return status;
}

void add_new_edges(Edges& edges, const Edges& more) {
  for (const auto& edge : more) {
    const auto known = std::ranges::find(edges, edge.node, &Edge::node);
    if (known == edges.end()) {
      edges.push_back(edge);
    } else if (point_of(edge.data) < point_of(known->data)) {
      *known = edge;  // it waits for more
    }
  }
}

}  // namespace

Status Captures::begin(StreamId stream, CaptureMode mode, std::optional<GraphId> graph,
                       const Edges& dependencies) {
  if (stream == legacy_stream) {
    return Status::capture_unsupported;
  }
  if (graph && !graphs_.are_nodes_of(*graph, dependencies)) {
    return Status::invalid_value;
  }
  if (points_.contains(stream)) {
    return Status::illegal_state;
  }
  const Capture capture{.number = ++captures_,
                        .graph = graph ? *graph : graphs_.create(),
                        .owns_graph = !graph,
                        .origin = stream,
                        .mode = mode,
                        .thread = std::this_thread::get_id()};
  graphs_.find(capture.graph)->is_being_captured = true;
  points_[stream] = {std::make_shared<Capture>(capture), dependencies};
  return Status::success;
}

CapturePoint* Captures::find(StreamId stream) {
  const auto entry = points_.find(stream);
  return entry == points_.end() ? nullptr : &entry->second;
}

bool Captures::has_unjoined_work(const CapturePoint& origin) {
  std::set<NodeId> joined;
  for (auto open = origin.dependencies; !open.empty();) {
    const auto id = open.back().node;
    open.pop_back();
    if (const auto* const node = graphs_.find(id); node != nullptr && joined.insert(id).second) {
      open.insert(open.end(), node->dependencies.begin(), node->dependencies.end());
    }
  }
  return std::ranges::any_of(points_, [&](const auto& entry) {
    const auto& point = entry.second;
    return point.capture == origin.capture && &point != &origin && point.last_added &&
           !joined.contains(*point.last_added);
  });
}

void Captures::close(Capture& capture, bool keeps_graph) {
  capture.is_valid = false;
  // A body may have gone with the graph around it.
  if (auto* const graph = graphs_.find(capture.graph)) {
    graph->is_being_captured = false;
  }
  if (!keeps_graph && capture.owns_graph) {
    graphs_.destroy(capture.graph);
  }
  std::erase_if(points_, [&](const auto& entry) { return entry.second.capture.get() == &capture; });
}

Result<GraphId> Captures::end(StreamId stream) {
  const auto* const point = find(stream);
  if (point == nullptr) {
    return {Status::illegal_state};
  }
  const auto capture = point->capture;
  if (capture->origin != stream) {
    return {invalidate(*capture, Status::capture_unmatched)};
  }
  auto status = Status::success;
  if (capture->mode != CaptureMode::relaxed && capture->thread != std::this_thread::get_id()) {
    status = Status::capture_wrong_thread;
  } else if (!capture->is_valid) {
    status = Status::capture_invalidated;
  } else if (has_unjoined_work(*point)) {
    status = Status::capture_unjoined;
  }
  close(*capture, status == Status::success);
  return {status, status == Status::success ? capture->graph : GraphId{}};
}

void Captures::forget(StreamId stream) {
  const auto entry = points_.extract(stream);
  if (entry && entry.mapped().capture->origin == stream) {
    close(*entry.mapped().capture, false);
  }
}

Status Captures::advance(StreamId stream, Result<NodeId> added) {
  if (added.status == Status::success) {
    points_.at(stream).dependencies = {{added.value}};
    points_.at(stream).last_added = added.value;
  }
  return added.status;
}

// As on an H200, a dependent launch overlaps each kernel before it, whatever the stream.
Edges Captures::edges_to(const Action& action, Edges edges) {
  const auto* const launch = work_of<Launch>(action);
  for (auto& edge : edges) {
    const auto* const from = graphs_.find(edge.node);
    const bool is_from_kernel = from != nullptr && work_of<Launch>(from->action) != nullptr;
    if (launch == nullptr && edge.data.type == EdgeData::Type::programmatic) {
      edge.data = {};
    } else if (launch != nullptr && launch->configuration.is_dependent && is_from_kernel &&
               edge.data == EdgeData{}) {
      edge.data = edge_from(emulator::LaunchPoint::trigger);
    }
  }
  return edges;
}

Status Captures::add(StreamId stream, Action action) {
  const auto& point = points_.at(stream);
  assert(point.capture->is_valid);
  const auto edges = edges_to(action, point.dependencies);
  return advance(stream, graphs_.add_node(point.capture->graph, edges, std::move(action)));
}

Result<emulator::Address> Captures::add_allocation(StreamId stream, std::uint64_t bytes) {
  const auto& point = points_.at(stream);
  const auto added =
      graphs_.add_allocation(point.capture->graph, edges_to(Allocate{}, point.dependencies), bytes);
  if (advance(stream, added) != Status::success) {
    return {added.status};
  }
  return {Status::success, std::get<Allocate>(graphs_.find(added.value)->action).address};
}

Status Captures::wait(StreamId stream, const Event& event) {
  auto* const point = find(stream);
  if (!event.captured) {
    return event.mark ? invalidate(*point->capture, Status::capture_isolation) : Status::success;
  }
  const auto& capture = event.captured->capture;
  if (!capture->is_valid) {
    return point ? invalidate(*point->capture, Status::invalid_value) : Status::invalid_value;
  }
  if (stream == legacy_stream) {
    return invalidate(*capture, Status::capture_implicit);
  }
  if (point != nullptr && point->capture != capture) {
    capture->is_valid = false;
    return invalidate(*point->capture, Status::capture_merge);
  }
  points_[stream].capture = capture;
  add_new_edges(points_[stream].dependencies, event.captured->dependencies);
  return Status::success;
}

Status Captures::add_dependencies(StreamId stream, const Edges& dependencies, bool replaces) {
  auto* const point = find(stream);
  if (point == nullptr) {
    return Status::illegal_state;
  }
  if (!point->capture->is_valid) {
    return Status::capture_invalidated;
  }
  if (!graphs_.are_nodes_of(point->capture->graph, dependencies)) {
    return Status::invalid_value;
  }
  if (replaces) {
    point->dependencies.clear();
    point->last_added.reset();
  }
  add_new_edges(point->dependencies, dependencies);
  return Status::success;
}

Status Captures::invalidate_where(Status status,
                                  const std::function<bool(StreamId, const Capture&)>& applies) {
  auto result = Status::success;
  for (const auto& [stream, point] : points_) {
    if (applies(stream, *point.capture)) {
      result = invalidate(*point.capture, status);
    }
  }
  return result;
}

Status Captures::check_uncapturable(StreamId stream) {
  const auto* const point = find(stream);
  return point ? invalidate(*point->capture, Status::capture_unsupported) : Status::success;
}

Status Captures::check_device_wait() {
  return invalidate_where(Status::capture_unsupported,
                          [](StreamId, const Capture&) { return true; });
}

Status Captures::check_unsafe_call(CaptureMode thread_mode) {
  if (points_.empty() || thread_mode == CaptureMode::relaxed) {
    return Status::success;
  }
  return invalidate_where(Status::capture_unsupported, [&](StreamId, const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) {
      return capture.mode != CaptureMode::relaxed;
    }
    return capture.mode == CaptureMode::global && thread_mode == CaptureMode::global;
  });
}

bool Captures::blocks_legacy_stream() const {
  return std::ranges::any_of(
      points_, [&](const auto& entry) { return streams_.find(entry.first)->is_blocking; });
}

Status Captures::check_legacy_stream() {
  if (points_.empty()) {
    return Status::success;
  }
  return invalidate_where(Status::capture_implicit, [&](StreamId stream, const Capture&) {
    return streams_.find(stream)->is_blocking;
  });
}

Status Captures::check_host_wait(const Event& event) {
  if (!event.captured) {
    return Status::success;
  }
  auto& capture = *event.captured->capture;
  return capture.is_valid ? invalidate(capture, Status::captured_event) : Status::invalid_value;
}

}  // namespace twinptx::runtime
