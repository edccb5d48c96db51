// Prints what the CUDA runtime answers to right and wrong calls about graphs, and what the graphs
// compute. graph_answers.txt holds a GPU's output. An argument runs only the part of that number.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#define cudaGraphAddNode cudaGraphAddNode_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#define cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2
#define cudaGraphNodeGetDependentNodes cudaGraphNodeGetDependentNodes_v2
#define cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2
#undef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
#endif

#define SHOW(...) show(#__VA_ARGS__, static_cast<long long>(__VA_ARGS__))
#define LAUNCH(...) (cudaGetLastError(), __VA_ARGS__, show(#__VA_ARGS__, cudaGetLastError()))
// Makes the call during a capture in each of the three modes.
#define IN_CAPTURE(...) in_capture(#__VA_ARGS__, [&] { return __VA_ARGS__; })
#define UPDATE(...) update(#__VA_ARGS__, [&] { __VA_ARGS__; })

__device__ int table[4];

// Appends a decimal digit, so that the result tells what ran, and in which order.
__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }
__global__ void add(int* number, int term) { *number += term; }
__global__ void idle() {}
__global__ void tell_cluster(int* blocks) {
  if (blockIdx.x == 0) {
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*blocks));
  }
}
__global__ void choose(cudaGraphConditionalHandle handle, int* value) {
  cudaGraphSetConditional(handle, *value);
}
__global__ void count_down(cudaGraphConditionalHandle handle, int* left) {
  cudaGraphSetConditional(handle, --*left > 0);
}

namespace {

using Nodes = std::vector<cudaGraphNode_t>;

int* data;
int* pinned;
int pageable[64];
void* other;
size_t count;
cudaStream_t stream, side, blocking;
cudaEvent_t event, joined;
cudaGraph_t graph, second;
cudaGraphExec_t exec, another;
cudaGraphNode_t node, found[8], targets[8];
cudaStreamCaptureStatus status;

void show(const char* what, long long value) { std::printf("%s = %lld\n", what, value); }
void nothing(void*) {}
void tally(void* number) { ++*static_cast<int*>(number); }

Nodes nodes_of(cudaGraph_t of) {
  size_t size = 0;
  cudaGraphGetNodes(of, nullptr, &size);
  Nodes nodes(size);
  cudaGraphGetNodes(of, nodes.data(), &size);
  return nodes;
}

int index_in(cudaGraph_t of, cudaGraphNode_t sought) {
  const auto nodes = nodes_of(of);
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i] == sought) {
      return i;
    }
  }
  return sought == nullptr ? -1 : -2;
}

// Each node's type, with the nodes that it depends on.
std::string shape_of(cudaGraph_t of) {
  std::string text;
  for (const auto each : nodes_of(of)) {
    cudaGraphNodeType type;
    cudaGraphNodeGetType(each, &type);
    text += " " + std::to_string(type) + "(";
    cudaGraphNode_t before[8];
    cudaGraphEdgeData edges[8];
    size_t size = 8;
    cudaGraphNodeGetDependencies(each, before, edges, &size);
    for (size_t i = 0; i < size; ++i) {
      text += std::to_string(index_in(of, before[i]));
    }
    text += ")";
  }
  return text;
}

void show_shape(cudaGraph_t of) { std::printf("shape%s\n", shape_of(of).c_str()); }

int value_at(const void* address) {
  int value = -1;
  cudaMemcpy(&value, address, 4, cudaMemcpyDefault);
  return value;
}

void set(int* address, int value) {
  cudaMemcpy(address, &value, 4, cudaMemcpyDefault);
  cudaDeviceSynchronize();
}

// data[0] after a launch, or the negated error.
int result_of(cudaGraphExec_t launched) {
  set(data, 0);
  const int error = cudaGraphLaunch(launched, stream);
  cudaDeviceSynchronize();
  return error != 0 ? -error : value_at(data);
}

int result_of(cudaGraph_t launched) {
  cudaGraphExec_t own;
  if (const int error = cudaGraphInstantiate(&own, launched)) {
    return -error;
  }
  const int result = result_of(own);
  cudaGraphExecDestroy(own);
  return result;
}

cudaGraph_t new_graph() {
  cudaGraph_t made;
  cudaGraphCreate(&made, 0);
  return made;
}

template <class Body>
cudaGraph_t captured(Body body) {
  cudaGraph_t made = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  body();
  cudaStreamEndCapture(stream, &made);
  return made;
}

// Valid until the next call.
cudaKernelNodeParams* kernel(int digit, void (*function)(int*, int) = append, int* to = data) {
  static int value;
  static int* target;
  static void* arguments[] = {&target, &value};
  static cudaKernelNodeParams params;
  value = digit;
  target = to;
  params = {reinterpret_cast<void*>(function), 1, 1, 0, arguments};
  return &params;
}

cudaGraphNode_t add_digit(cudaGraph_t to, int digit, const Nodes& after = {}) {
  cudaGraphNode_t added = nullptr;
  cudaGraphAddKernelNode(&added, to, after.data(), after.size(), kernel(digit));
  return added;
}

cudaError_t add_fill(cudaMemsetParams params) {
  return cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &params);
}

cudaError_t add_allocation(cudaGraph_t to, size_t bytes, const Nodes& after = {}, int device = 0) {
  cudaMemAllocNodeParams params{};
  params.poolProps.allocType = cudaMemAllocationTypePinned;
  params.poolProps.location = {cudaMemLocationTypeDevice, device};
  params.bytesize = bytes;
  const auto error = cudaGraphAddMemAllocNode(&node, to, after.data(), after.size(), &params);
  other = params.dptr;
  return error;
}

void begin() { cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); }

int status_of(cudaStream_t of) {
  const int error = cudaStreamIsCapturing(of, &status);
  return error != 0 ? -error : status;
}

void fork_side() {
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(side, event);
}

void join_side() {
  cudaEventRecord(joined, side);
  cudaStreamWaitEvent(stream, joined);
}

template <class Call>
void in_capture(const char* what, Call call) {
  std::printf("%s:", what);
  for (const int mode : {0, 1, 2}) {
    cudaStreamBeginCapture(blocking, static_cast<cudaStreamCaptureMode>(mode));
    cudaEventRecord(joined, blocking);
    cudaGetLastError();
    const int error = call();
    const int end = cudaStreamEndCapture(blocking, &second);
    std::printf(" %d, end %d%s;", error, end, end == 0 ? shape_of(second).c_str() : "");
  }
  std::printf("\n");
  cudaDeviceSynchronize();
}

template <class Call>
cudaError_t on_other_thread(Call call) {
  cudaError_t error;
  std::thread([&] { error = call(); }).join();
  return error;
}

cudaError_t allocate() { return cudaMalloc(&other, 4); }

cudaError_t allocate_in_mode(int number) {
  auto mode = static_cast<cudaStreamCaptureMode>(number);
  cudaThreadExchangeStreamCaptureMode(&mode);
  const auto error = allocate();
  cudaThreadExchangeStreamCaptureMode(&mode);
  return error;
}

void messages() {
  for (int code : {402, 900, 901, 902, 903, 904, 905, 906, 907, 908, 910}) {
    std::printf("%d: %s\n", code, cudaGetErrorString(static_cast<cudaError_t>(code)));
  }
}

void captures() {
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(3)));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamEndCapture(nullptr, &graph));
  SHOW(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 0));
  SHOW(cudaStreamIsCapturing(stream, nullptr));
  SHOW(cudaStreamGetCaptureInfo(stream, nullptr));
  auto unknown = static_cast<cudaStreamCaptureMode>(3);
  SHOW(cudaThreadExchangeStreamCaptureMode(&unknown));
  SHOW(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  SHOW(status_of(nullptr));
  SHOW(cudaStreamEndCapture(cudaStreamPerThread, nullptr));
  SHOW(status_of(cudaStreamPerThread));

  begin();
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(status_of(nullptr));
  append<<<1, 1, 0, stream>>>(data, 1);
  fork_side();
  SHOW(status_of(side));
  append<<<1, 1, 0, stream>>>(data, 2);
  cudaMemsetAsync(data + 1, 1, 4, side);
  join_side();
  const cudaGraphNode_t* last;
  unsigned long long id = 0;
  unsigned long long same_id = 1;
  SHOW(cudaStreamGetCaptureInfo(stream, &status, &id, &second, &last, nullptr, &count));
  SHOW(count * 100 + index_in(second, last[0]) * 10 + index_in(second, last[1]));
  SHOW((cudaStreamGetCaptureInfo(side, &status, &same_id), id == same_id));
  SHOW(cudaGraphDestroy(second));
  SHOW(cudaGraphClone(&graph, second));
  append<<<1, 1, 0, stream>>>(data, 3);
  cudaStreamWaitEvent(stream, event);
  cudaMemcpyAsync(pinned, data, 4, cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(stream, tally, pinned);
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(graph == second);
  SHOW(status_of(side));
  show_shape(graph);
  SHOW(value_at(data));
  SHOW(result_of(graph));
  SHOW(*pinned);
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  float time;
  SHOW(cudaEventElapsedTime(&time, event, event));
  SHOW(cudaStreamWaitEvent(side, event));
  SHOW(status_of(side));
  begin();
  SHOW(cudaStreamWaitEvent(stream, event));
  SHOW(cudaStreamEndCapture(stream, &second));
  SHOW((cudaEventRecord(event, stream), cudaEventSynchronize(event)));

  graph = new_graph();
  found[0] = add_digit(graph, 1);
  found[1] = add_digit(new_graph(), 9);
  const auto mode = cudaStreamCaptureModeGlobal;
  SHOW(cudaStreamBeginCaptureToGraph(stream, nullptr, nullptr, nullptr, 0, mode));
  SHOW(cudaStreamBeginCaptureToGraph(stream, graph, found, nullptr, 1, mode));
  append<<<1, 1, 0, stream>>>(data, 2);
  SHOW(cudaStreamUpdateCaptureDependencies(stream, found, nullptr, 1, 2));
  SHOW(cudaStreamUpdateCaptureDependencies(stream, found + 1, nullptr, 1, 0));
  SHOW(cudaStreamUpdateCaptureDependencies(stream, found, nullptr, 1, 0));
  append<<<1, 1, 0, stream>>>(data, 3);
  SHOW(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 1));
  idle<<<1, 1, 0, stream>>>();
  SHOW(cudaStreamEndCapture(stream, &second));
  show_shape(graph);
}

void broken_captures() {
  begin();
  fork_side();
  SHOW(cudaStreamEndCapture(stream, &graph));
  begin();
  fork_side();
  idle<<<1, 1, 0, side>>>();
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(graph == nullptr);
  SHOW(status_of(stream) * 10 + status_of(side));
  begin();
  fork_side();
  SHOW(cudaStreamEndCapture(side, &graph));
  SHOW(status_of(stream) * 10 + status_of(side));
  SHOW(cudaStreamEndCapture(stream, &graph));
  begin();
  cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, side);
  SHOW(cudaStreamWaitEvent(stream, event));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamEndCapture(side, &graph));

  begin();
  cudaEventRecord(event, stream);
  SHOW(cudaStreamSynchronize(stream));
  SHOW(status_of(stream));
  SHOW((cudaStreamGetCaptureInfo(stream, &status), status));
  LAUNCH(idle<<<1, 1, 0, stream>>>());
  SHOW(cudaMemsetAsync(data, 0, 4, stream));
  SHOW(cudaEventRecord(joined, stream));
  SHOW(cudaStreamWaitEvent(side, event));
  SHOW(status_of(side));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaMallocAsync(&other, 4, stream));
  SHOW(allocate());
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(status_of(stream) * 10 + status_of(side));

  for (const int mode : {0, 1, 2}) {
    cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(mode));
    SHOW(on_other_thread([] { return cudaStreamEndCapture(stream, &graph); }));
    SHOW(status_of(stream));
    SHOW(cudaStreamEndCapture(stream, &graph));
  }
  cudaStream_t brief;
  cudaStreamCreate(&brief);
  begin();
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(brief, event);
  SHOW(cudaStreamDestroy(brief));
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaStreamCreate(&brief);
  cudaStreamBeginCapture(brief, cudaStreamCaptureModeGlobal);
  SHOW(cudaStreamDestroy(brief));
  SHOW(allocate());
}

void calls_in_capture() {
  float time;
  cudaEvent_t unused;
  cudaEventCreate(&unused);
  cudaEventRecord(event, side);
  void* managed;
  cudaMallocManaged(&managed, 64);
  std::vector<void*> spare(12);
  for (size_t i = 0; i < spare.size(); ++i) {
    i < 3 ? cudaMallocHost(&spare[i], 4) : cudaMalloc(&spare[i], 4);
  }
  size_t used = 0;
  graph = captured([] { idle<<<1, 1, 0, stream>>>(); });
  cudaGraphInstantiate(&exec, graph);
  IN_CAPTURE(allocate());
  IN_CAPTURE(allocate_in_mode(1));
  IN_CAPTURE(allocate_in_mode(2));
  IN_CAPTURE(on_other_thread(allocate));
  IN_CAPTURE(on_other_thread([] { return allocate_in_mode(1); }));
  IN_CAPTURE(cudaMallocHost(&other, 4));
  IN_CAPTURE(cudaMallocManaged(&other, 4));
  IN_CAPTURE(cudaFreeHost(spare[used++]));
  IN_CAPTURE(cudaFree(spare[used++]));
  IN_CAPTURE(cudaFree(nullptr));
  IN_CAPTURE(cudaHostRegister(pageable, 64, 0));
  IN_CAPTURE(cudaHostUnregister(pageable));
  IN_CAPTURE(cudaMallocAsync(&other, 4, side));
  IN_CAPTURE(cudaFreeAsync(spare[used++], side));
  IN_CAPTURE(cudaMallocAsync(&other, 4, blocking));
  IN_CAPTURE(cudaMallocAsync(&other, 0, blocking));
  IN_CAPTURE(cudaFreeAsync(spare[used++], blocking));
  IN_CAPTURE(cudaFreeAsync(nullptr, blocking));
  IN_CAPTURE(cudaMemGetInfo(&count, &count));
  IN_CAPTURE(cudaDeviceSynchronize());
  IN_CAPTURE(on_other_thread(cudaDeviceSynchronize));
  IN_CAPTURE(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  IN_CAPTURE(cudaStreamSynchronize(blocking));
  IN_CAPTURE(cudaStreamQuery(blocking));
  IN_CAPTURE(cudaStreamSynchronize(side));
  IN_CAPTURE(cudaStreamQuery(side));
  IN_CAPTURE(cudaStreamSynchronize(nullptr));
  IN_CAPTURE(cudaStreamIsCapturing(nullptr, &status));
  IN_CAPTURE(cudaStreamGetFlags(blocking, reinterpret_cast<unsigned*>(pageable)));
  IN_CAPTURE(cudaStreamGetPriority(blocking, pageable));
  IN_CAPTURE(cudaStreamGetId(blocking, reinterpret_cast<unsigned long long*>(&count)));
  IN_CAPTURE(cudaStreamGetDevice(blocking, pageable));
  IN_CAPTURE(cudaEventSynchronize(event));
  IN_CAPTURE(cudaEventQuery(event));
  IN_CAPTURE(cudaEventQuery(unused));
  IN_CAPTURE(cudaEventElapsedTime(&time, event, event));
  IN_CAPTURE(cudaEventSynchronize(joined));
  IN_CAPTURE(cudaEventQuery(joined));
  IN_CAPTURE(cudaEventElapsedTime(&time, event, joined));
  IN_CAPTURE(cudaStreamWaitEvent(blocking, event));
  IN_CAPTURE(cudaStreamWaitEvent(blocking, unused));
  IN_CAPTURE(cudaStreamWaitEvent(nullptr, joined));
  IN_CAPTURE(cudaStreamWaitEvent(blocking, event, cudaEventWaitExternal));
  IN_CAPTURE(cudaStreamWaitEvent(blocking, joined, cudaEventWaitExternal));
  IN_CAPTURE(cudaEventRecordWithFlags(unused, blocking, cudaEventRecordExternal));
  IN_CAPTURE(cudaEventRecord(unused, nullptr));
  IN_CAPTURE((idle<<<1, 1>>>(), cudaGetLastError()));
  IN_CAPTURE((idle<<<1, 1, 0, side>>>(), cudaGetLastError()));
  IN_CAPTURE((idle<<<1, 1, 1 << 20, blocking>>>(), cudaGetLastError()));
  IN_CAPTURE(cudaLaunchCooperativeKernel((void*)idle, 1, 1, nullptr, 0, blocking));
  IN_CAPTURE(cudaMemcpy(pageable, data, 4, cudaMemcpyDeviceToHost));
  IN_CAPTURE(cudaMemset(data, 0, 4));
  IN_CAPTURE(cudaMemcpyAsync(pageable, data, 4, cudaMemcpyDeviceToHost, side));
  IN_CAPTURE(cudaMemcpyAsync(pageable, data, 4, cudaMemcpyDeviceToHost, blocking));
  IN_CAPTURE(cudaMemcpyAsync(data, pageable, 4, cudaMemcpyHostToDevice, blocking));
  IN_CAPTURE(cudaMemcpyAsync(pinned, pageable, 4, cudaMemcpyHostToHost, blocking));
  IN_CAPTURE(cudaMemcpyAsync(data, pinned, 0, cudaMemcpyHostToDevice, blocking));
  IN_CAPTURE(cudaMemcpyAsync(data, pinned, 257, cudaMemcpyHostToDevice, blocking));
  IN_CAPTURE(cudaMemcpy2DAsync(data, 16, pinned, 8, 8, 2, cudaMemcpyDefault, blocking));
  IN_CAPTURE(cudaMemcpyToSymbolAsync(table, pinned, 4, 0, cudaMemcpyDefault, blocking));
  IN_CAPTURE(cudaMemsetAsync(data, 0, 0, blocking));
  IN_CAPTURE((idle<<<0, 1, 0, blocking>>>(), cudaGetLastError()));
  IN_CAPTURE(cudaMemset3DAsync({data, 16, 16, 4}, 0, {8, 2, 2}, blocking));
  IN_CAPTURE(cudaMemset2DAsync(data, 16, 0, 8, 2, blocking));
  IN_CAPTURE(cudaStreamAttachMemAsync(blocking, managed));
  IN_CAPTURE(cudaStreamAddCallback(blocking, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  IN_CAPTURE(cudaGraphLaunch(exec, blocking));
  IN_CAPTURE(cudaGraphLaunch(exec, side));
  IN_CAPTURE(cudaGraphUpload(exec, blocking));
  IN_CAPTURE(cudaGraphInstantiate(&another, new_graph()));
  IN_CAPTURE(cudaGraphExecUpdate(exec, graph, nullptr));
  IN_CAPTURE((cudaStreamGetCaptureInfo(blocking, &status, nullptr, &second),
              cudaGraphInstantiate(&another, second)));
#if CUDART_VERSION >= 13000
  IN_CAPTURE(cudaMemPrefetchAsync(managed, 64, {cudaMemLocationTypeDevice, 0}, 0, blocking));
#else
  IN_CAPTURE(cudaMemPrefetchAsync_v2(managed, 64, {cudaMemLocationTypeDevice, 0}, 0, blocking));
#endif
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  SHOW(cudaMemcpyAsync(pageable, data, 4, cudaMemcpyDeviceToHost, cudaStreamPerThread));
  SHOW(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  begin();
  SHOW(cudaMemcpy(pageable, data, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(data, 0, 4));
  LAUNCH(idle<<<1, 1>>>());
  SHOW(cudaStreamEndCapture(stream, &graph));
}

void edges() {
  SHOW(cudaGraphCreate(&graph, 1));
  SHOW(cudaGraphCreate(nullptr, 0));
  SHOW(cudaGraphDestroy(nullptr));
  SHOW(cudaGraphGetNodes(nullptr, nullptr, &count));
  SHOW(cudaGraphDestroyNode(nullptr));
  graph = new_graph();
  SHOW(result_of(graph));
  auto a = add_digit(graph, 1);
  auto b = add_digit(graph, 2);
  auto c = add_digit(graph, 3, {b});
  auto stranger = add_digit(new_graph(), 4);
  SHOW(cudaGraphAddEmptyNode(nullptr, graph, nullptr, 0));
  SHOW(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  SHOW(cudaGraphAddEmptyNode(&node, graph, &stranger, 1));
  SHOW(cudaGraphAddEmptyNode(&node, graph, Nodes{a, a}.data(), 2));
  SHOW(cudaGraphAddDependencies(graph, &b, &c, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &a, &a, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &a, &stranger, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, nullptr, nullptr, nullptr, 0));
  SHOW(cudaGraphRemoveDependencies(graph, &a, &c, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &c, &a, nullptr, 1));
  SHOW(result_of(graph));
  SHOW(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  cudaGraphInstantiateParams params{};
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &params));
  SHOW(params.result_out);
  SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  SHOW(cudaGraphAddEmptyNode(&node, graph, Nodes{a, b}.data(), 2));
  show_shape(graph);
  SHOW(cudaGraphGetNodes(graph, found, nullptr));
  SHOW(cudaGraphGetNodes(graph, found, &(count = 0)));
  SHOW((cudaGraphGetNodes(graph, found, &(count = 2)), count));
  found[7] = a;
  SHOW((cudaGraphGetNodes(graph, found, &(count = 8)), count));
  SHOW(found[7] == nullptr);
  SHOW((cudaGraphGetRootNodes(graph, found, &(count = 8)), count * 10 + index_in(graph, *found)));
  SHOW((cudaGraphNodeGetDependentNodes(b, found, nullptr, &(count = 8)), count));
  SHOW(index_in(graph, found[0]) * 10 + index_in(graph, found[1]));
  SHOW((cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), count));
  SHOW(cudaGraphGetEdges(graph, found, nullptr, nullptr, &count));
  SHOW(cudaGraphGetEdges(graph, found, targets, nullptr, &(count = 8)));
  for (size_t i = 0; i < count; ++i) {
    SHOW(index_in(graph, found[i]) * 10 + index_in(graph, targets[i]));
  }
  SHOW(cudaGraphClone(&second, graph));
  show_shape(second);
  SHOW((cudaGraphNodeFindInClone(&node, c, second), index_in(second, node)));
  SHOW(cudaGraphNodeFindInClone(&node, stranger, second));
  SHOW(cudaGraphNodeFindInClone(&node, c, graph));
  SHOW(cudaGraphDestroyNode(b));
  show_shape(graph);
  SHOW(result_of(second));

  cudaGraphEdgeData edge{cudaGraphKernelNodePortProgrammatic, 0, 1};
  graph = new_graph();
  a = add_digit(graph, 1);
  b = add_digit(graph, 2);
  cudaGraphAddEmptyNode(&c, graph, nullptr, 0);
  SHOW(cudaGraphAddDependencies(graph, &c, &b, &edge, 1));
  SHOW(cudaGraphAddDependencies(graph, &a, &c, &edge, 1));
  SHOW(cudaGraphAddDependencies(graph, &a, &b, &edge, 1));
  SHOW(cudaGraphGetEdges(graph, found, targets, nullptr, &(count = 8)));
  SHOW(cudaGraphNodeGetDependencies(b, nullptr, nullptr, &count));
  SHOW(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  SHOW(cudaGraphRemoveDependencies(graph, &a, &b, &edge, 1));
  for (int form = 0; form < 12; ++form) {
    edge = {static_cast<unsigned char>(form % 4), form >= 8, form / 4 == 1};
    std::printf("edge %d %d %d = %d\n", edge.from_port, edge.to_port, edge.type,
                cudaGraphAddDependencies(graph, &a, &b, &edge, 1));
    cudaGraphRemoveDependencies(graph, &a, &b, &edge, 1);
  }
}

void kernel_nodes() {
  graph = new_graph();
  auto params = *kernel(1);
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
  SHOW((params.gridDim.x = 0, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params)));
  params = *kernel(1);
  SHOW((params.func = nullptr, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params)));
  params = *kernel(1);
  params.kernelParams = nullptr;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  struct {
    int* number;
    int digit;
  } packed{data, 7};
  size_t bytes = 12;
  void* extra[] = {reinterpret_cast<void*>(1), &packed, reinterpret_cast<void*>(2), &bytes, 0};
  params.extra = extra;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  SHOW(result_of(graph));
  SHOW(cudaGraphKernelNodeSetParams(node, kernel(5)));
  kernel(6);
  SHOW(cudaGraphKernelNodeGetParams(node, &params));
  SHOW(params.func == (void*)append && params.extra == nullptr);
  SHOW(*static_cast<int*>(params.kernelParams[1]));
  SHOW(cudaGraphKernelNodeSetParams(node, &params));
  SHOW(result_of(graph));
  cudaMemsetParams fill;
  SHOW(cudaGraphMemsetNodeGetParams(node, &fill));
  SHOW(cudaGraphChildGraphNodeGetGraph(node, &second));

  cudaLaunchAttributeValue value{};
  for (int id = 0; id <= 17; ++id) {
    value = {};
    const auto which = static_cast<cudaLaunchAttributeID>(id);
    const int got = cudaGraphKernelNodeGetAttribute(node, which, &value);
    const int first = value.cooperative;
    std::printf("attribute %d: get %d, value %d, set %d\n", id, got, first,
                cudaGraphKernelNodeSetAttribute(node, which, &value));
  }
  value.priority = -1;
  SHOW(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributePriority, &value));
  value.cooperative = 1;
  SHOW(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeCooperative, &value));
  SHOW(cudaGraphKernelNodeSetParams(node, kernel(4)));
  SHOW((cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeCooperative, &value),
        value.cooperative));
  const auto plain = add_digit(graph, 2, {node});
  SHOW(cudaGraphKernelNodeCopyAttributes(plain, node));
  SHOW((cudaGraphKernelNodeGetAttribute(plain, cudaLaunchAttributePriority, &value),
        value.priority));
  SHOW(result_of(graph));
}

void show_copy(cudaGraphNode_t of) {
  cudaMemcpy3DParms is{};
  cudaGraphMemcpyNodeGetParams(of, &is);
  std::printf(
      "copy of kind %d, %zu %zu %zu, from %d %zu %zu %zu at %zu, to %d %zu %zu %zu at %zu\n",
      is.kind, is.extent.width, is.extent.height, is.extent.depth, is.srcPtr.ptr == pinned,
      is.srcPtr.pitch, is.srcPtr.xsize, is.srcPtr.ysize, is.srcPos.x, is.dstPtr.ptr == data,
      is.dstPtr.pitch, is.dstPtr.xsize, is.dstPtr.ysize, is.dstPos.x);
}

void show_fill(cudaGraphNode_t of) {
  cudaMemsetParams is{};
  cudaGraphMemsetNodeGetParams(of, &is);
  std::printf("fill %d, pitch %zu, value %x of %u, %zu %zu\n", is.dst == data, is.pitch, is.value,
              is.elementSize, is.width, is.height);
}

cudaError_t add_copy(void* to, const void* from, size_t bytes, int kind = cudaMemcpyDefault) {
  return cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, to, from, bytes,
                                  static_cast<cudaMemcpyKind>(kind));
}

void other_nodes() {
  graph = new_graph();
  SHOW(add_fill({data, 0, 1, 3, 1, 1}));
  SHOW(add_fill({data, 0, 1, 4, 0, 1}));
  SHOW(add_fill({data, 0, 1, 4, 1, 0}));
  SHOW(add_fill({data, 0, 1, 4, 65, 1}));
  SHOW(add_fill({data, 4, 1, 4, 2, 2}));
  SHOW(add_fill({data, 6, 1, 4, 1, 2}));
  SHOW(add_fill({data, 0, 0x100, 1, 1, 1}));
  SHOW(add_fill({pageable, 0, 1, 4, 1, 1}));
  SHOW(add_fill({reinterpret_cast<char*>(data) + 2, 0, 1, 4, 1, 1}));
  SHOW(add_copy(data, pinned, 0));
  SHOW(add_copy(data, pinned, 257));
  SHOW(add_copy(nullptr, pinned, 4));
  SHOW(add_copy(data, pinned, 4, 7));
  SHOW(add_copy(pageable, data, 4, cudaMemcpyHostToDevice));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&node, graph, 0, 0, table, pinned, 20, 0, cudaMemcpyDefault));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&node, graph, 0, 0, pinned, pinned, 4, 0, cudaMemcpyDefault));
  cudaHostNodeParams host{};
  SHOW(cudaGraphAddHostNode(&node, graph, nullptr, 0, &host));
  SHOW(cudaGraphAddEventRecordNode(&node, graph, nullptr, 0, nullptr));
  SHOW(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, nullptr));

  graph = new_graph();
  SHOW(add_fill({data, 8, 0x1234, 2, 2, 2}));
  show_fill(node);
  SHOW(result_of(graph));
  SHOW(value_at(data + 2) + value_at(data + 1));
  graph = new_graph();
  SHOW(add_copy(data, pageable, 4, cudaMemcpyHostToDevice));
  pageable[0] = 77;
  SHOW(result_of(graph));
  SHOW(cudaGraphMemcpyNodeSetParams1D(node, data, pinned, 8, cudaMemcpyDefault));
  show_copy(node);
  cudaMemcpy3DParms rows{nullptr, {4, 0, 0},       {pinned, 16, 16, 2}, nullptr,
                         {},      {data, 8, 8, 2}, {4, 2, 1},           cudaMemcpyHostToDevice};
  SHOW(cudaGraphMemcpyNodeSetParams(node, &rows));
  show_copy(node);
  graph = captured([] {
    cudaMemcpyAsync(data, pinned, 8, cudaMemcpyDefault, stream);
    cudaMemcpy2DAsync(data, 16, pinned, 8, 4, 2, cudaMemcpyHostToDevice, stream);
    cudaMemsetAsync(data, 0x101, 16, stream);
    cudaMemset2DAsync(data, 16, 2, 8, 2, stream);
    cudaLaunchHostFunc(stream, tally, pinned);
  });
  const auto nodes = nodes_of(graph);
  show_copy(nodes[0]);
  show_copy(nodes[1]);
  show_fill(nodes[2]);
  show_fill(nodes[3]);
  SHOW((cudaGraphHostNodeGetParams(nodes[4], &host), host.fn == tally && host.userData == pinned));

  graph = new_graph();
  second = new_graph();
  add_digit(second, 3, {add_digit(second, 2)});
  found[0] = add_digit(graph, 1);
  SHOW(cudaGraphAddChildGraphNode(&node, graph, found, 1, second));
  add_digit(graph, 4, {node});
  SHOW(cudaGraphDestroy(second));
  SHOW(cudaGraphChildGraphNodeGetGraph(node, &second));
  SHOW(cudaGraphKernelNodeSetParams(nodes_of(second)[0], kernel(8)));
  SHOW(cudaGraphDestroy(second));
  SHOW(result_of(graph));
  SHOW(result_of(second));
  cudaGraphInstantiate(&exec, graph);
  SHOW(cudaGraphExecKernelNodeSetParams(exec, nodes_of(second)[1], kernel(9)));
  SHOW(cudaGraphNodeSetEnabled(exec, nodes_of(second)[0], 0));
  SHOW(result_of(exec));
  SHOW(cudaGraphExecChildGraphNodeSetParams(exec, node, new_graph()));
  second = new_graph();
  add_digit(second, 6, {add_digit(second, 5)});
  SHOW(cudaGraphExecChildGraphNodeSetParams(exec, node, second));
  SHOW(result_of(exec));

  graph = new_graph();
  found[0] = add_digit(graph, 1);
  SHOW(cudaGraphAddEventRecordNode(&node, graph, found, 1, event));
  cudaEvent_t held;
  SHOW((cudaGraphEventRecordNodeGetEvent(node, &held), held == event));
  SHOW(cudaGraphEventWaitNodeGetEvent(node, &held));
  second = new_graph();
  SHOW(cudaGraphAddEventWaitNode(&node, second, nullptr, 0, event));
  add_digit(second, 2, {node});
  cudaGraphInstantiate(&exec, graph);
  cudaGraphInstantiate(&another, second);
  set(data, 0);
  SHOW(cudaGraphLaunch(exec, stream) + cudaGraphLaunch(another, side));
  SHOW((cudaStreamSynchronize(side), value_at(data)));
  SHOW(cudaGraphExecEventWaitNodeSetEvent(another, node, joined));
  SHOW(cudaGraphExecEventRecordNodeSetEvent(another, node, joined));
}

// Updates a graph of a kernel, a copy and a fill with what the body captures.
template <class Body>
void update(const char* what, Body body) {
  const auto first = captured([] {
    append<<<1, 1, 0, stream>>>(data, 1);
    cudaMemcpyAsync(data + 1, data, 4, cudaMemcpyDefault, stream);
    cudaMemsetAsync(data + 2, 0, 4, stream);
  });
  cudaGraphInstantiate(&exec, first);
  graph = captured(body);
  cudaGraphExecUpdateResultInfo info{};
  const int error = cudaGraphExecUpdate(exec, graph, &info);
  std::printf("%s: %d, result %d at %d from %d, computes %d\n", what, error, info.result,
              index_in(graph, info.errorNode), index_in(graph, info.errorFromNode),
              result_of(exec));
}

void digit(int value) { append<<<1, 1, 0, stream>>>(data, value); }
void copy(void* to = data + 1, size_t bytes = 4) {
  cudaMemcpyAsync(to, data, bytes, cudaMemcpyDefault, stream);
}
void fill(void* to = data + 2, size_t bytes = 4) { cudaMemsetAsync(to, 0, bytes, stream); }
void follow(std::vector<int> indices) {
  cudaStreamGetCaptureInfo(stream, &status, nullptr, &second);
  Nodes after;
  for (const int index : indices) {
    after.push_back(nodes_of(second)[index]);
  }
  cudaStreamUpdateCaptureDependencies(stream, after.data(), nullptr, after.size(), 1);
}

void updates() {
  void* arguments[] = {&data, pageable};
  pageable[0] = 2;
  UPDATE(digit(2), copy(data + 4, 4), fill(data + 8, 4));
  UPDATE(add<<<1, 1, 16, stream>>>(data, 3), copy(), fill());
  UPDATE(digit(2), copy());
  UPDATE(digit(2), copy(), fill(), fill());
  UPDATE(digit(2), fill(), copy());
  UPDATE(digit(2), copy(), follow({0}), fill());
  UPDATE(digit(2), copy(), follow({0, 1}), fill());
  UPDATE(digit(2), copy(), follow({}), fill(data + 8));
  UPDATE(digit(2), copy(data + 4, 8), fill());
  UPDATE(digit(2), copy(pinned), fill());
  UPDATE(digit(2), copy(), fill(data + 2, 8));
  UPDATE(digit(2), copy(), fill(pinned));
  UPDATE(digit(2), copy(), cudaMemset2DAsync(data + 2, 8, 0, 4, 2, stream));
  UPDATE(digit(2), cudaMemcpy2DAsync(data + 8, 8, data, 8, 4, 2, cudaMemcpyDefault, stream),
         fill());
  UPDATE(cudaLaunchCooperativeKernel((void*)append, 1, 1, arguments, 0, stream), copy(), fill());

  graph =
      captured([] { digit(1), digit(2), copy(), fill(), cudaLaunchHostFunc(stream, nothing, 0); });
  const auto nodes = nodes_of(graph);
  SHOW(cudaGraphInstantiate(nullptr, graph));
  SHOW(cudaGraphInstantiate(&exec, nullptr));
  SHOW(cudaGraphInstantiate(&exec, graph, 2));
  SHOW(cudaGraphInstantiate(&exec, graph, 16));
  SHOW(cudaGraphInstantiate(&exec, graph, 9));
  unsigned long long flags;
  SHOW((cudaGraphExecGetFlags(exec, &flags), flags));
  cudaGraphInstantiateParams params{cudaGraphInstantiateFlagUpload, stream};
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &params));
  SHOW((cudaGraphExecGetFlags(exec, &flags), flags));
  SHOW(cudaGraphUpload(exec, stream));
  SHOW(cudaGraphLaunch(nullptr, stream));
  SHOW(cudaGraphExecDestroy(nullptr));
  SHOW(cudaGraphExecUpdate(exec, graph, nullptr));
  SHOW(cudaGraphKernelNodeSetParams(nodes[0], kernel(3)));
  SHOW(result_of(exec));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, nodes[1], kernel(7, add)));
  SHOW(result_of(exec));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, nodes[2], kernel(7)));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, add_digit(new_graph(), 1), kernel(7)));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, nodes[2], data + 4, data, 8, cudaMemcpyDefault));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, nodes[2], data + 4, data, 0, cudaMemcpyDefault));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, nodes[2], pinned, data, 4, cudaMemcpyDefault));
  SHOW(cudaGraphExecMemcpyNodeSetParamsToSymbol(exec, nodes[2], table, data, 4, 0,
                                                cudaMemcpyDefault));
  cudaMemsetParams wider{data + 8, 0, 5, 4, 2, 1};
  SHOW(cudaGraphExecMemsetNodeSetParams(exec, nodes[3], &wider));
  SHOW((wider.pitch = 8, wider.height = 2,
        cudaGraphExecMemsetNodeSetParams(exec, nodes[3], &wider)));
  cudaHostNodeParams host{tally, &(pageable[1] = 0)};
  SHOW(cudaGraphExecHostNodeSetParams(exec, nodes[4], &host));
  SHOW(cudaGraphNodeSetEnabled(exec, nodes[4], 0));
  SHOW(cudaGraphNodeSetEnabled(exec, nodes[0], 0));
  SHOW(result_of(exec));
  SHOW(value_at(data + 9) * 10 + pageable[1]);
  cudaGraphExecUpdateResultInfo info;
  cudaGraphClone(&second, graph);
  SHOW(cudaGraphExecUpdate(exec, second, &info));
  unsigned is_enabled;
  SHOW((cudaGraphNodeGetEnabled(exec, nodes[0], &is_enabled), is_enabled));
  SHOW(cudaGraphNodeSetEnabled(exec, nodes_of(second)[0], 1));
  SHOW(cudaGraphNodeSetEnabled(exec, nodes[0], 1));
  SHOW(result_of(exec));
  cudaGraphNodeParams any{cudaGraphNodeTypeMemset};
  any.memset = {data, 0, 6, 1, 1, 1};
  SHOW(cudaGraphExecNodeSetParams(exec, nodes[3], &any));
  SHOW(cudaGraphNodeSetParams(nodes[0], &any));
  SHOW(cudaGraphNodeSetParams(nodes[3], &any));
  SHOW((any.reserved0[0] = 1, cudaGraphNodeSetParams(nodes[3], &any)));
  SHOW(cudaGraphDestroy(graph));
  SHOW(result_of(exec));

  // The same two branches, with their nodes made in another order.
  graph = captured([] { fill(data + 1), follow({}), digit(1), follow({0}), fill(data + 1); });
  cudaGraphInstantiate(&exec, graph);
  graph = captured([] { fill(data + 1), fill(data + 1), follow({}), digit(2); });
  SHOW((cudaGraphExecUpdate(exec, graph, &info), info.result));
  graph = captured([] { digit(3), follow({}), fill(data + 1), fill(data + 1); });
  SHOW((cudaGraphExecUpdate(exec, graph, &info), info.result));
}

long long graph_memory(int attribute) {
  size_t bytes = 0;
  cudaDeviceGetGraphMemAttribute(0, static_cast<cudaGraphMemAttributeType>(attribute), &bytes);
  return bytes >> 20;
}

void show_memory(const char* when) {
  cudaDeviceSynchronize();
  std::printf("MiB %s: %lld %lld %lld %lld\n", when, graph_memory(0), graph_memory(1),
              graph_memory(2), graph_memory(3));
}

void memory_nodes() {
  graph = new_graph();
  SHOW(add_allocation(graph, 0));
  SHOW(add_allocation(graph, 4, {}, 1));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, data));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, nullptr));
  SHOW(add_allocation(graph, 100));
  auto* const own = static_cast<int*>(other);
  found[0] = node;
  cudaMemAllocNodeParams params;
  SHOW((cudaGraphMemAllocNodeGetParams(node, &params), params.bytesize + (params.dptr == own)));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, found, 1, own + 1));
  cudaMemsetParams fill{own, 0, 4, 4, 1, 1};
  SHOW(cudaGraphAddMemsetNode(found + 1, graph, found, 1, &fill));
  SHOW(cudaGraphAddMemcpyNode1D(found + 2, graph, found + 1, 1, data, own, 4, cudaMemcpyDefault));
  SHOW(cudaGraphClone(&second, graph));
  SHOW(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
  SHOW(cudaGraphDestroyNode(found[2]));
  SHOW(cudaGraphRemoveDependencies(graph, found, found + 1, nullptr, 1));
  SHOW(cudaFree(own));
  SHOW(cudaGraphInstantiate(&exec, graph));
  SHOW(cudaGraphInstantiate(&another, graph));
  show_memory("at first");
  SHOW(result_of(exec));
  show_memory("after a launch");
  SHOW(result_of(exec));
  SHOW(cudaFreeAsync(own, stream));
  show_memory("after the free");
  SHOW(cudaDeviceGraphMemTrim(0));
  show_memory("after a trim");
  SHOW(result_of(exec));
  SHOW(cudaGraphExecDestroy(exec));
  SHOW(value_at(own));
  SHOW(cudaFree(own));
  SHOW(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  SHOW(result_of(exec) * 10 + result_of(exec));
  second = new_graph();
  SHOW(cudaGraphAddMemFreeNode(&node, second, nullptr, 0, own));
  SHOW((cudaGraphMemFreeNodeGetParams(node, &other), other == own));
  SHOW(cudaGraphAddMemFreeNode(&node, second, nullptr, 0, own));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, found + 2, 1, own));
  SHOW(cudaGraphInstantiate(&another, second));
  SHOW(result_of(another));
  SHOW(result_of(another));

  graph = new_graph();
  add_allocation(graph, 100 << 20);
  found[0] = node;
  void* const large = other;
  SHOW(cudaGraphAddMemFreeNode(&node, graph, found, 1, large));
  SHOW(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, large));
  SHOW(result_of(graph));
  show_memory("after 100");
  count = 0;
  SHOW(cudaDeviceGraphMemTrim(0) + cudaDeviceGraphMemTrim(1));
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &count));
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &count));
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &(count = 1)));
  SHOW(cudaDeviceGetGraphMemAttribute(0, static_cast<cudaGraphMemAttributeType>(4), &count));
  show_memory("after a reset");

  const auto with_scratch = [](int value) {
    return captured([=] {
      int* scratch;
      cudaMallocAsync(&scratch, 64, stream);
      cudaMemsetAsync(scratch, 0, 64, stream);
      add<<<1, 1, 0, stream>>>(scratch, value);
      cudaMemcpyAsync(data, scratch, 4, cudaMemcpyDeviceToDevice, stream);
      cudaFreeAsync(scratch, stream);
    });
  };
  graph = with_scratch(5);
  show_shape(graph);
  cudaGraphInstantiate(&exec, graph);
  SHOW(result_of(exec) * 10 + result_of(exec));
  cudaGraphExecUpdateResultInfo info;
  SHOW(cudaGraphExecUpdate(exec, graph, &info));
  SHOW(cudaGraphExecUpdate(exec, with_scratch(6), &info));
  SHOW(info.result);
  SHOW(result_of(exec));
  graph = new_graph();
  add_allocation(graph, 4);
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, other));
}

cudaGraph_t* bodies;

cudaError_t add_conditional(cudaGraph_t to, cudaGraphConditionalHandle handle, int type,
                            unsigned size, const Nodes& after = {}) {
  cudaGraphNodeParams params{cudaGraphNodeTypeConditional};
  params.conditional = {handle, static_cast<cudaGraphConditionalNodeType>(type), size};
  const auto error = cudaGraphAddNode(&node, to, after.data(), nullptr, after.size(), &params);
  bodies = params.conditional.phGraph_out;
  return error;
}

cudaGraphNode_t add_setter(cudaGraph_t to, void (*function)(cudaGraphConditionalHandle, int*),
                           cudaGraphConditionalHandle handle, int* value, const Nodes& after = {}) {
  void* arguments[] = {&handle, &value};
  cudaGraphNodeParams params{cudaGraphNodeTypeKernel};
  params.kernel.func = reinterpret_cast<void*>(function);
  params.kernel.gridDim = params.kernel.blockDim = 1;
  params.kernel.kernelParams = arguments;
  cudaGraphNode_t added;
  cudaGraphAddNode(&added, to, after.data(), nullptr, after.size(), &params);
  return added;
}

cudaGraphConditionalHandle new_handle(cudaGraph_t of, unsigned value = 0, unsigned flags = 0) {
  cudaGraphConditionalHandle handle = 0;
  cudaGraphConditionalHandleCreate(&handle, of, value, flags);
  return handle;
}

// Its bodies append `first`, the next digit, and so on. data[1] chooses.
cudaGraph_t choice_among(int type, unsigned size, int first = 1) {
  const auto made = new_graph();
  const auto handle = new_handle(made);
  add_conditional(made, handle, type, size, {add_setter(made, choose, handle, data + 1)});
  for (unsigned i = 0; i < size; ++i) {
    add_digit(bodies[i], first + i);
  }
  add_digit(made, 9, {node});
  return made;
}

template <class Fill>
void in_body(const char* what, Fill fill) {
  graph = new_graph();
  add_conditional(graph, new_handle(graph, 1, 1), 0, 1);
  const int added = fill(bodies[0]);
  cudaGraphInstantiateParams params{};
  const int made = cudaGraphInstantiateWithParams(&exec, graph, &params);
  std::printf("%s in a body: %d, instantiated %d, result %d\n", what, added, made,
              params.result_out);
}

void conditionals() {
  for (const auto [type, size] : {std::pair(0, 1), std::pair(0, 2), std::pair(2, 3)}) {
    cudaGraphInstantiate(&exec, choice_among(type, size));
    for (const int value : {0, 1, 2, 3}) {
      set(data + 1, value);
      std::printf("type %d of %d bodies, with %d: %d\n", type, size, value, result_of(exec));
    }
  }
  cudaGraphExecUpdateResultInfo info;
  set(data + 1, 1);
  SHOW((cudaGraphExecUpdate(exec, choice_among(2, 3, 4), &info), info.result));
  SHOW(result_of(exec));
  SHOW((cudaGraphExecUpdate(exec, choice_among(2, 2), &info), info.result));

  graph = new_graph();
  const auto outer = new_handle(graph, 1, cudaGraphCondAssignDefault);
  SHOW(add_conditional(graph, outer, 1, 1));
  const auto loop = bodies[0];
  const auto inner = new_handle(loop);
  SHOW(add_conditional(loop, inner, 2, 3, {add_setter(loop, choose, inner, data + 1)}));
  found[0] = add_digit(bodies[1], 1);
  add_digit(bodies[2], 2);
  add_setter(loop, count_down, outer, data + 1, {node});
  SHOW(cudaGraphInstantiate(&exec, graph));
  SHOW((set(data + 1, 4), result_of(exec)));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, found[0], kernel(7)));
  SHOW((set(data + 1, 1), result_of(exec)));
  SHOW(cudaGraphInstantiate(&another, graph));
  SHOW(cudaGraphInstantiate(&another, loop));
  SHOW(cudaGraphClone(&second, graph));
  SHOW(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
  SHOW(cudaGraphDestroy(loop));
  SHOW(outer * 10 + inner);

  graph = new_graph();
  cudaGraphConditionalHandle handle;
  SHOW(cudaGraphConditionalHandleCreate(&handle, graph, 0, 2));
  SHOW(cudaGraphConditionalHandleCreate(&handle, nullptr, 0, 0));
  handle = new_handle(graph);
  cudaGraphInstantiateParams params{};
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &params));
  SHOW(params.result_out);
  SHOW(add_conditional(graph, 0, 0, 1));
  SHOW(add_conditional(graph, handle, 0, 0));
  SHOW(add_conditional(graph, handle, 0, 3));
  SHOW(add_conditional(graph, handle, 1, 2));
  SHOW(add_conditional(graph, handle, 3, 1));
  SHOW(add_conditional(new_graph(), new_handle(new_graph()), 0, 1));
  SHOW(add_conditional(graph, handle, 0, 1));
  found[0] = node;
  SHOW(add_conditional(graph, handle, 0, 1));
  SHOW(result_of(graph));
  SHOW(cudaGraphDestroyNode(found[0]));

  // A default is assigned once a launch, and not once a round of the loop around it.
  graph = new_graph();
  handle = new_handle(graph, 1, 1);
  add_conditional(graph, handle, 1, 1);
  second = bodies[0];
  const auto once = new_handle(second, 1, 1);
  add_conditional(second, once, 0, 1);
  add_setter(bodies[0], choose, once, data + 2, {add_digit(bodies[0], 1)});
  add_setter(second, count_down, handle, data + 1, {node});
  SHOW((set(data + 1, 3), set(data + 2, 0), result_of(graph)));

  cudaHostNodeParams host{nothing};
  in_body("host", [&](cudaGraph_t to) { return cudaGraphAddHostNode(&node, to, 0, 0, &host); });
  in_body("event",
          [](cudaGraph_t to) { return cudaGraphAddEventWaitNode(&node, to, 0, 0, event); });
  in_body("allocation", [](cudaGraph_t to) { return add_allocation(to, 4); });
  in_body("pageable copy", [](cudaGraph_t to) {
    return cudaGraphAddMemcpyNode1D(&node, to, 0, 0, pageable, data, 4, cudaMemcpyDefault);
  });
  in_body("pinned copy", [](cudaGraph_t to) {
    return cudaGraphAddMemcpyNode1D(&node, to, 0, 0, pinned, data, 4, cudaMemcpyDefault);
  });
}

// A destructor runs on a thread of the runtime.
int destroyed_soon(volatile int* number) {
  cudaDeviceSynchronize();
  for (int i = 0; i < 50 && *number == 0; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return *number;
}

void user_objects() {
  cudaUserObject_t object;
  int* const ends = &(pageable[0] = 0);
  SHOW(cudaUserObjectCreate(&object, ends, tally, 1, 0));
  SHOW(cudaUserObjectCreate(&object, ends, tally, 0, 1));
  SHOW(cudaUserObjectCreate(&object, ends, nullptr, 1, 1));
  SHOW(cudaUserObjectCreate(&object, ends, tally, 1, 1));
  SHOW(cudaUserObjectRetain(object, 0));
  SHOW(cudaUserObjectRetain(object, 2));
  SHOW(cudaUserObjectRelease(object, 0));
  SHOW(cudaUserObjectRelease(object, 2));
  graph = new_graph();
  add_digit(graph, 1);
  SHOW(cudaGraphRetainUserObject(graph, object, 1, 2));
  SHOW(cudaGraphRetainUserObject(graph, object, 1, 0));
  SHOW(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  SHOW(cudaGraphReleaseUserObject(graph, object, 1));
  cudaGraphClone(&second, graph);
  cudaGraphInstantiate(&exec, second);
  SHOW((cudaGraphDestroy(graph), cudaGraphDestroy(second), destroyed_soon(ends)));
  SHOW((cudaGraphLaunch(exec, stream), cudaGraphExecDestroy(exec), destroyed_soon(ends)));
}

// Calls the form that CUDA 12.4 has of the driver's function.
template <class... Arguments>
int driver(const char* name, Arguments... arguments) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12040, cudaEnableDefault);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

void through_the_driver() {
  CUcontext context;
  CUfunction function;
  const cudaGraphNode_t* last;
  int digit = 1;
  void* arguments[] = {&data, &digit};
  driver("cuCtxGetCurrent", &context);
  cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(append));
  SHOW(driver("cuStreamBeginCapture", stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  SHOW(driver("cuMemsetD32Async", data, 0x102, size_t{1}, stream));
  SHOW(driver("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  SHOW(driver("cuStreamGetCaptureInfo", stream, &status, nullptr, &graph, &last, nullptr, &count));
  node = *last;
  SHOW(driver("cuStreamEndCapture", stream, &graph));
  CUDA_KERNEL_NODE_PARAMS kernel{function, 1, 1, 1, 1, 1, 1, 0, arguments};
  digit = 2;
  SHOW(driver("cuGraphAddKernelNode", found, graph, &node, size_t{1}, &kernel));
  CUDA_MEMCPY3D job{};
  job.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  job.srcDevice = reinterpret_cast<CUdeviceptr>(data);
  job.dstMemoryType = CU_MEMORYTYPE_HOST;
  job.dstHost = pinned;
  job.WidthInBytes = 4;
  job.Height = job.Depth = 1;
  SHOW(driver("cuGraphAddMemcpyNode", &node, graph, found, size_t{1}, &job, context));
  show_shape(graph);
  SHOW(driver("cuGraphInstantiateWithFlags", &exec, graph, 0ULL));
  SHOW(driver("cuGraphKernelNodeGetParams", found[0], &kernel));
  SHOW(*static_cast<int*>(kernel.kernelParams[1]));
  kernel.kernelParams = arguments;
  digit = 3;
  SHOW(driver("cuGraphExecKernelNodeSetParams", exec, found[0], &kernel));
  SHOW(driver("cuGraphLaunch", exec, stream));
  SHOW((cudaStreamSynchronize(stream), *pinned));
  CUgraphExecUpdateResultInfo info;
  SHOW(driver("cuGraphExecUpdate", exec, new_graph(), &info));
  SHOW(driver("cuGraphExecDestroy", exec) + driver("cuGraphDestroy", graph));
}

cudaGraph_t captured_in_clusters(unsigned blocks, unsigned cluster) {
  return captured([=] {
    cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {cluster, 1, 1};
    const cudaLaunchConfig_t config{blocks, 1, 0, stream, &size, cluster > 0};
    cudaLaunchKernelEx(&config, tell_cluster, data);
  });
}

void clusters() {
  cudaLaunchAttributeValue value{};
  graph = captured_in_clusters(4, 2);
  node = nodes_of(graph)[0];
  SHOW(result_of(graph));
  SHOW(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
  SHOW(value.clusterDim.x * 100 + value.clusterDim.y * 10 + value.clusterDim.z);
  value.clusterDim.x = 4;
  SHOW(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
  cudaGraphInstantiate(&exec, graph);
  SHOW(result_of(exec));
  cudaGraphExecUpdateResultInfo info;
  SHOW((cudaGraphExecUpdate(exec, captured_in_clusters(4, 2), &info), info.result));
  SHOW(result_of(exec));
  SHOW((cudaGraphExecUpdate(exec, captured_in_clusters(4, 0), &info), info.result));
  SHOW(result_of(exec));
  value.clusterDim.x = 3;
  SHOW(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  cudaMalloc(&data, 256);
  cudaMallocHost(&pinned, 256);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaStreamCreate(&blocking);
  int number = 0;
  for (auto part :
       {messages, captures, broken_captures, calls_in_capture, edges, kernel_nodes, other_nodes,
        updates, memory_nodes, conditionals, user_objects, through_the_driver, clusters}) {
    if (++number == (argc > 1 ? std::atoi(argv[1]) : number)) {
      cudaEventCreate(&event);
      cudaEventCreate(&joined);
      cudaMemset(data, 0, 256);
      cudaDeviceSynchronize();
      std::printf("-- %d\n", number);
      part();
    }
  }
}
