// The calls that begin and end the capture of a stream, and that ask about one.

#include <utility>

#include "runtime/cudart/graphs.h"

namespace twinptx::runtime::cudart {
namespace {

thread_local unsigned thread_capture_mode = cudaStreamCaptureModeGlobal;

// The program may read it until its next call on the stream.
struct DependencyListing {
  std::vector<cudaGraphNode_t> nodes;
  std::vector<cudaGraphEdgeData> data;
};

const DependencyListing& listing_of(CapturePoint& point) {
  if (!point.listing.has_value()) {
    point.listing = DependencyListing();
  }
  auto& listing = std::any_cast<DependencyListing&>(point.listing);
  listing.nodes.clear();
  listing.data.clear();
  for (const auto& edge : point.dependencies) {
    listing.nodes.push_back(handle_of<cudaGraphNode_t>(edge.node));
    listing.data.push_back(api_form_of(edge.data));
  }
  return listing;
}

// Such a call is no work of the stream. `body` takes the Captures and the StreamId.
template <class Body>
cudaError_t capture_call(cudaStream_t handle, Body body) {
  return device_call([&](Device& device) {
    const auto stream = resolve_stream(device, handle);
    if (device.streams().find(stream) == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    return body(device.captures(), stream);
  });
}

cudaError_t begin_capture(cudaStream_t handle, unsigned mode, std::optional<GraphId> graph,
                          const std::optional<Edges>& dependencies) {
  return capture_call(handle, [&](Captures& captures, StreamId stream) {
    if (mode > cudaStreamCaptureModeRelaxed || !dependencies) {
      return cudaErrorInvalidValue;
    }
    return error_of(captures.begin(stream, static_cast<CaptureMode>(mode), graph, *dependencies));
  });
}

cudaStreamCaptureStatus status_of(const CapturePoint* point) {
  if (point == nullptr) {
    return cudaStreamCaptureStatusNone;
  }
  return point->capture->is_valid ? cudaStreamCaptureStatusActive
                                  : cudaStreamCaptureStatusInvalidated;
}

}  // namespace

Status check_unsafe_call(Device& device) {
  return device.captures().check_unsafe_call(static_cast<CaptureMode>(thread_capture_mode));
}

// All results but the status are optional.
cudaError_t capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status,
                         unsigned long long* number, cudaGraph_t* graph,
                         const cudaGraphNode_t** nodes, const cudaGraphEdgeData** data,
                         std::size_t* count) {
  return capture_call(handle, [&](Captures& captures, StreamId stream) {
    if (stream == legacy_stream && captures.blocks_legacy_stream()) {
      return cudaErrorStreamCaptureImplicit;
    }
    auto* const point = captures.find(stream);
    if (status_of(point) != cudaStreamCaptureStatusActive) {
      return store(status, status_of(point));
    }
    const auto is_plain = [](const Edge& edge) { return edge.data == EdgeData{}; };
    if (nodes != nullptr && data == nullptr &&
        !std::ranges::all_of(point->dependencies, is_plain)) {
      return cudaErrorLossyQuery;
    }
    const auto& listing = listing_of(*point);
    store(number, point->capture->number);
    store(graph, handle_of<cudaGraph_t>(point->capture->graph));
    store(nodes, listing.nodes.data());
    store(data, listing.data.data());
    store(count, listing.nodes.size());
    return store(status, cudaStreamCaptureStatusActive);
  });
}

cudaError_t update_capture(cudaStream_t handle, const cudaGraphNode_t* nodes,
                           const cudaGraphEdgeData* data, std::size_t count, unsigned flags) {
  return capture_call(handle, [&](Captures& captures, StreamId stream) {
    const auto edges = edges_of(nodes, data, count);
    if (!edges || flags > cudaStreamSetCaptureDependencies) {
      return cudaErrorInvalidValue;
    }
    return error_of(
        captures.add_dependencies(stream, *edges, flags == cudaStreamSetCaptureDependencies));
  });
}

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, unsigned mode) {
  return begin_capture(stream, mode, std::nullopt, Edges());
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* nodes,
                                          const cudaGraphEdgeData* data, std::size_t count,
                                          unsigned mode) {
  return begin_capture(stream, mode, id_of(graph), edges_of(nodes, data, count));
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return capture_call(handle, [&](Captures& captures, StreamId stream) {
    const auto ended = captures.end(stream);
    store(graph, handle_of<cudaGraph_t>(ended.value));  // optional
    return error_of(ended.status);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return capture_info(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(unsigned* mode) {
  if (mode == nullptr) {
    return set_last_error(cudaErrorInvalidValue);
  }
  std::swap(*mode, thread_capture_mode);
  return cudaSuccess;
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
