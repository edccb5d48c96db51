// Two graphs with most kinds of node, launched again and again with updates in between. The
// argument names a fault to have, or the step at which clang computes something else.
#include <cstdio>
#include <string>

#ifdef __clang__
constexpr int slip = 1;
#else
constexpr int slip = 0;
#endif

__global__ void fill(int* to, int value, bool slips) {
  to[threadIdx.x] = value + threadIdx.x + (slips ? slip : 0);
}
__global__ void sum(int* to, const int* first, const int* second) {
  to[threadIdx.x] = first[threadIdx.x] + second[threadIdx.x];
}
__global__ void halve(int* values, cudaGraphConditionalHandle again, bool slips) {
  values[threadIdx.x] = values[threadIdx.x] / 2 - (slips && values[threadIdx.x] < 20 ? slip : 0);
  if (threadIdx.x == 0) {
    cudaGraphSetConditional(again, values[0] > 10);
  }
}

namespace {

std::string scene;
cudaStream_t stream, side;
cudaEvent_t event;
int *left, *result, *on_host;

void report(void*) { std::printf("%d %d\n", on_host[0], on_host[31]); }

void order(cudaStream_t first, cudaStream_t then) {
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(then, event);
}

void capture_loop() {
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  const cudaGraphNode_t* last;
  size_t count;
  cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &last, nullptr, &count);
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node;
  cudaGraphAddNode(&node, graph, last, nullptr, count, &loop);
  cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies);
  cudaStream_t inner;
  cudaStreamCreate(&inner);
  cudaStreamBeginCaptureToGraph(inner, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                cudaStreamCaptureModeRelaxed);
  halve<<<1, 32, 0, inner>>>(result, loop.conditional.handle, scene == "loop");
  cudaStreamEndCapture(inner, nullptr);
}

cudaGraph_t capture_sum() {
  cudaGraph_t graph;
  int* right;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  order(stream, side);
  cudaMallocAsync(&right, 128, stream);
  if (scene != "early") {
    order(stream, side);
  }
  fill<<<1, 32, 0, side>>>(right, 20, scene == "scratch");
  fill<<<1, 32, 0, stream>>>(left, 100, false);
  if (scene != "unjoined") {
    order(side, stream);
  }
  sum<<<1, 32, 0, stream>>>(result, left, right);
  order(side, stream);
  cudaFreeAsync(right, stream);
  capture_loop();
  cudaMemcpyAsync(on_host, result, 128, cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(stream, report, nullptr);
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

// Memory is allocated, and a kernel runs, beside the capture.
cudaGraph_t capture_fill(int value, bool slips) {
  cudaGraph_t graph;
  int* spare;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  fill<<<1, 32, 0, stream>>>(result, value, slips);
  cudaMalloc(&spare, 128);
  fill<<<1, 32, 0, side>>>(spare, value, false);
  cudaMemcpyAsync(on_host, result, 128, cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(stream, report, nullptr);
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

}  // namespace

int main(int argc, char** argv) {
  scene = argc > 1 ? argv[1] : "";
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  cudaEventCreate(&event);
  cudaMalloc(&left, 128);
  cudaMalloc(&result, 128);
  cudaMallocHost(&on_host, 128);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, capture_sum());
  cudaGraphLaunch(executable, stream);
  cudaGraphLaunch(executable, side);

  const auto first = capture_fill(1, false);
  cudaGraphInstantiate(&executable, first);
  cudaGraphExecUpdateResultInfo info;
  cudaGraphExecUpdate(executable, capture_fill(2, scene == "update"), &info);
  cudaGraphLaunch(executable, side);
  cudaGraphNode_t node;
  size_t count = 1;
  cudaGraphGetRootNodes(first, &node, &count);
  int value = 3;
  bool slips = scene == "node";
  void* arguments[] = {&result, &value, &slips};
  const cudaKernelNodeParams changed{reinterpret_cast<void*>(fill), 1, 32, 0, arguments};
  cudaGraphExecKernelNodeSetParams(executable, node, &changed);
  cudaGraphLaunch(executable, stream);
  cudaGraphNodeSetEnabled(executable, node, 0);
  if (scene == "freed") {
    cudaFree(result);
  }
  cudaGraphLaunch(executable, stream);
  cudaDeviceSynchronize();
  return cudaGetLastError();
}
