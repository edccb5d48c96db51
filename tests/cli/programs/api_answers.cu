// Prints what the CUDA runtime answers to right and wrong calls. api_answers.txt holds a GPU's
// answers. With an argument, it provokes that fault and prints what the calls after it answer.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstring>

#define SHOW(...) show(#__VA_ARGS__, static_cast<long long>(__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, show(#__VA_ARGS__, cudaGetLastError()))

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;

__global__ void scale(int* out) { out[threadIdx.x & 3] = table[threadIdx.x & 3] * factor; }
__global__ void idle() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void tiled(int* out) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = 1;
  __syncthreads();
  *out = tile[*out & 1];
}
__global__ void fault(char kind, int* out) {
  // Late enough that the host's next call comes first.
  for (int i = 0; i < 100; ++i) {
    __nanosleep(1000000);
  }
  if (kind == 'w') {
    out[1LL << 36] = 1;
  }
  if (kind == 'm') {
    *reinterpret_cast<int*>(reinterpret_cast<char*>(out) + kind % 4) = 1;
  }
  if (kind == 't') {
    __trap();
  }
  assert(kind != 'a');
}

namespace {

void show(const char* what, long long value) { std::printf("%s = %lld\n", what, value); }

int host[64];
int* device;
void* other;
size_t size;
int number;

void errors() {
  SHOW(cudaSetDevice(99));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaSetDevice(0));
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  for (int code :
       {0,   1,   2,   3,   9,   12,  13,  21,  46,  52,  98,  101, 215, 217, 400, 401, 600,  700,
        701, 702, 704, 705, 710, 712, 713, 714, 715, 716, 717, 718, 719, 720, 801, 999, 12345}) {
    const auto error = static_cast<cudaError_t>(code);
    std::printf("%d %s: %s\n", code, cudaGetErrorName(error), cudaGetErrorString(error));
  }
}

void memory() {
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaMalloc(&other, size_t{1} << 50));
  SHOW(cudaMalloc(&other, 0));
  SHOW(other == nullptr);
  SHOW(cudaMallocManaged(&other, 0));
  SHOW(cudaMallocManaged(&other, 4, 0));
  SHOW(cudaMallocHost(&other, 0));
  SHOW(cudaHostAlloc(&other, 4, 64));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(host));
  SHOW(cudaFree(device + 1));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(host));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMallocHost(&other, 64));
  SHOW(cudaHostRegister(other, 64, 0));
  SHOW(cudaHostUnregister(other));
  SHOW(cudaFree(other));
  SHOW(cudaFreeHost(other));
  SHOW(cudaMallocPitch(&other, &size, 100, 3));
  SHOW(size);
  SHOW(cudaFree(other));
  SHOW(cudaFree(other));
  SHOW(cudaHostGetDevicePointer(&other, host, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(host, 0, 0));
  SHOW(cudaHostRegister(host, sizeof host, 0));
  SHOW(cudaHostRegister(host, sizeof host, 0));
  SHOW(cudaHostGetDevicePointer(&other, host, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaMallocAsync(&other, 64, nullptr));
  SHOW(cudaFreeAsync(other, nullptr));
  SHOW(cudaFreeAsync(nullptr, nullptr));
  SHOW(cudaFreeAsync(host, nullptr));
  SHOW(cudaMallocAsync(&other, 64, nullptr));
  SHOW(cudaFree(other));
}

void pointers() {
  void* managed = nullptr;
  void* pinned = nullptr;
  cudaMallocManaged(&managed, 64);
  cudaMallocHost(&pinned, 64);
  for (void* pointer :
       {static_cast<void*>(host), static_cast<void*>(device + 1), managed, pinned}) {
    cudaPointerAttributes is{};
    SHOW(cudaPointerGetAttributes(&is, pointer));
    std::printf("type %d, device %d, pointers %d %d\n", is.type, is.device,
                is.devicePointer == pointer, is.hostPointer == pointer);
  }
  SHOW(cudaMemcpy(managed, pinned, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(managed, pinned, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(pinned, 0, 64));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(nullptr, device, 0, cudaMemAttachGlobal));
  SHOW(cudaFreeHost(managed));
}

void copies() {
  for (int i = 0; i < 64; ++i) {
    host[i] = i;
  }
  SHOW(cudaMemcpy(device, host, 256, cudaMemcpyDefault));
  SHOW(cudaMemcpy(device + 1, host, 256, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, static_cast<cudaMemcpyKind>(7)));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(device + 63, device + 62, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device + 63, device + 62, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(device, 0, 257));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset2D(device + 8, 32, 1, 4, 2));
  SHOW(cudaMemset2D(device, 4, 1, 8, 2));
  SHOW(cudaMemcpy2D(host, 4, device, 32, 8, 3, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy2D(host, 8, device, 32, 8, 9, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy2D(host, 8, device, 32, 8, 4, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 9; ++i) {
    SHOW(host[i]);
  }
  cudaMemcpy3DParms box{};
  box.srcPtr = {device, 16, 16, 4};
  box.srcPos = {4, 1, 1};
  box.dstPtr = {host, 8, 8, 2};
  box.extent = {8, 2, 2};
  box.kind = cudaMemcpyDeviceToHost;
  SHOW(cudaMemcpy3D(&box));
  for (int i = 0; i < 8; ++i) {
    SHOW(host[i]);
  }
}

void symbols() {
  number = 3;
  SHOW(cudaMemcpyToSymbol(factor, &number, 4));
  SHOW(cudaMemcpyToSymbol(table, &number, 4, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 8, 12));
  SHOW(cudaMemcpyToSymbol(host, &number, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyFromSymbol(host, table, 4, 0, cudaMemcpyHostToDevice));
  SHOW(cudaGetSymbolSize(&size, table));
  SHOW(size);
  SHOW(cudaGetSymbolAddress(&other, host));
  SHOW(cudaGetSymbolAddress(&other, table));
  SHOW(cudaFree(other));
  scale<<<1, 4>>>(static_cast<int*>(other));
  SHOW(cudaMemcpyFromSymbol(host, table, 16));
  for (int i = 0; i < 4; ++i) {
    SHOW(host[i]);
  }
}

void streams() {
  cudaStream_t stream;
  cudaEvent_t first, second, untimed;
  float time = 0;
  unsigned flags = 0;
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -99));
  SHOW((cudaStreamGetPriority(stream, &number), number));
  SHOW((cudaStreamGetFlags(stream, &flags), flags));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaEventCreateWithFlags(&first, 64));
  SHOW(cudaEventCreate(&first));
  SHOW(cudaEventCreate(&second));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(first));
  SHOW(cudaEventSynchronize(first));
  SHOW(cudaStreamWaitEvent(stream, first));
  SHOW(cudaEventElapsedTime(&time, first, second));
  SHOW(cudaEventRecord(nullptr));
  for (auto event : {first, second, untimed}) {
    SHOW(cudaEventRecord(event, stream));
  }
  SHOW(cudaLaunchHostFunc(stream, [](void*) { number = 42; }, nullptr));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(number);
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventElapsedTime(&time, first, untimed));
  SHOW(cudaEventElapsedTime(&time, first, second));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaEventDestroy(first));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamSynchronize(cudaStreamPerThread));
}

void launches() {
  cudaGetLastError();
  LAUNCH(idle<<<0, 1>>>());
  LAUNCH(idle<<<1, 1025>>>());
  LAUNCH(idle<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(idle<<<1, dim3(64, 32)>>>());
  LAUNCH(idle<<<dim3(1, 65536), 1>>>());
  LAUNCH(idle<<<1, 1, 49152>>>());
  LAUNCH(idle<<<1, 1, 49153>>>());
  LAUNCH(bounded<<<1, 65>>>());
  LAUNCH(tiled<<<1, 2, 49152>>>(device));
  SHOW(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  SHOW(cudaFuncSetAttribute(idle, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  cudaGetLastError();
  LAUNCH(idle<<<1, 1, 60000>>>());
  SHOW(cudaLaunchKernel(static_cast<const void*>(host), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(idle, 100000, 1024, nullptr));
  SHOW(cudaLaunchCooperativeKernel(idle, 2, 32, nullptr));
  cudaFuncAttributes has{};
  SHOW(cudaFuncGetAttributes(&has, static_cast<const void*>(host)));
  SHOW((cudaFuncGetAttributes(&has, bounded), has.maxThreadsPerBlock));
  SHOW((cudaFuncGetAttributes(&has, tiled), has.sharedSizeBytes));
  SHOW(has.maxDynamicSharedSizeBytes);
  SHOW(has.preferredShmemCarveout);
  SHOW(has.ptxVersion);
  for (int threads : {0, 32, 96, 1024, 2048}) {
    for (int shared : {0, 20000, 50000}) {
      number = -1;
      const int status =
          cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, tiled, threads, shared);
      std::printf("occupancy of %d threads, %d bytes: %d, %d\n", threads, shared, status, number);
    }
  }
  SHOW((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, bounded, 128, 0), number));
  SHOW((cudaOccupancyAvailableDynamicSMemPerBlock(&size, tiled, 8, 128), size));
}

void flags() {
  cudaEvent_t event;
  cudaStream_t stream;
  cudaEventCreate(&event);
  cudaStreamCreate(&stream);
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  SHOW(cudaEventRecordWithFlags(event, stream, 8));
  SHOW(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  SHOW(cudaStreamWaitEvent(stream, event, 8));
  SHOW(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  SHOW(cudaStreamWaitEvent(stream, nullptr));
  SHOW(cudaEventElapsedTime(nullptr, event, event));
  SHOW(cudaStreamDestroy(cudaStreamLegacy));
  SHOW(cudaStreamDestroy(cudaStreamPerThread));
  SHOW(cudaLaunchHostFunc(stream, nullptr, nullptr));
  SHOW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
  SHOW(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 1));
  SHOW(cudaHostRegister(host, sizeof host, 64));
  cudaMallocHost(&other, 64);
  SHOW(cudaHostGetDevicePointer(&other, other, 1));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  SHOW(cudaChooseDevice(&number, nullptr));
  SHOW(cudaDeviceGetAttribute(&number, static_cast<cudaDeviceAttr>(999), 0));
  SHOW(cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(7)));
  SHOW(cudaFuncSetCacheConfig(idle, static_cast<cudaFuncCache>(7)));
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  cudaFuncCache cache{};
  SHOW((cudaDeviceGetCacheConfig(&cache), cache));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, idle, 32, 0, 8));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth));
}

cudaError_t prefetch(const void* pointer, size_t bytes, int to) {
#if CUDART_VERSION >= 13000
  return cudaMemPrefetchAsync(pointer, bytes, {cudaMemLocationTypeDevice, to}, 0);
#else
  return cudaMemPrefetchAsync(pointer, bytes, to);
#endif
}

cudaError_t advise(const void* pointer, size_t bytes) {
#if CUDART_VERSION >= 13000
  return cudaMemAdvise(pointer, bytes, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0});
#else
  return cudaMemAdvise(pointer, bytes, cudaMemAdviseSetReadMostly, 0);
#endif
}

void ranges() {
  char* managed = nullptr;
  cudaMallocManaged(&managed, 64);
  SHOW(prefetch(managed + 8, 56, 0));
  SHOW(prefetch(managed + 8, 57, 0));
  SHOW(prefetch(managed, 1 << 30, 0));
  SHOW(prefetch(managed, 0, 0));
  SHOW(prefetch(managed, 64, 99));
  SHOW(prefetch(device, 64, 0));
  SHOW(advise(managed, 64));
  SHOW(advise(managed, 65));
  SHOW(advise(managed, 0));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed, 64, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed, 8, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed + 8, 0, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed, 0, cudaMemAttachSingle));
  SHOW(cudaHostGetDevicePointer(&other, managed, 0));
  SHOW(cudaFreeAsync(managed, nullptr));
  cudaMalloc(&other, 64);
  SHOW(cudaFreeAsync(other, nullptr));
  SHOW(cudaMemset2D(device, 0, 1, 8, 1));
  SHOW(cudaMemcpy2D(host, 4, device, 4, 8, 1, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(table, host, 0, 99));
  SHOW(cudaMemcpyPeer(host, 0, device, 0, 4));
  SHOW(cudaMemset3D({device, 16, 16, 2}, 0, {8, 3, 2}));
  SHOW(cudaMemset3D({device, 16, 16, 2}, 0, {8, 3, 1}));
  for (const auto position : {cudaPos{12, 0, 0}, cudaPos{0, 3, 0}}) {
    for (const size_t depth : {1, 2}) {
      cudaMemcpy3DParms box{};
      box.srcPtr = {device, 16, 16, 4};
      box.srcPos = position;
      box.dstPtr = {host, 8, 8, 2};
      box.extent = {8, 2, depth};
      box.kind = cudaMemcpyDeviceToHost;
      SHOW(cudaMemcpy3D(&box));
    }
  }
}

void pools() {
  cudaMemPool_t pool;
  cudaMemPoolProps wish{};
  wish.location.type = cudaMemLocationTypeDevice;
  SHOW(cudaMemPoolCreate(&pool, &wish));
  wish.allocType = cudaMemAllocationTypePinned;
  wish.location.id = 99;
  SHOW(cudaMemPoolCreate(&pool, &wish));
  wish.location.id = 0;
  SHOW(cudaMemPoolCreate(&pool, &wish));
  SHOW(cudaMallocFromPoolAsync(&other, 64, pool, nullptr));
  SHOW((cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &size), size));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &size));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &size));
  size = 0;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &size));
  SHOW((cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &size), size));
  SHOW(cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(0), &size));
  SHOW(cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(15), &size));
  SHOW(cudaMemPoolDestroy(pool));
  SHOW(cudaFreeAsync(other, nullptr));
}

// Whether `call` writes past the end of the struct that this CUDA version declares.
template <class Struct, class Call>
bool overruns(Call call) {
  struct {
    Struct value;
    char after[256];
  } room;
  std::memset(static_cast<void*>(&room), 'x', sizeof room);
  call(&room.value);
  return std::strspn(room.after, "x") < sizeof room.after;
}

void layouts() {
  SHOW(overruns<cudaDeviceProp>([](auto* to) { cudaGetDeviceProperties(to, 0); }));
  SHOW(overruns<cudaFuncAttributes>([](auto* to) { cudaFuncGetAttributes(to, idle); }));
  SHOW(overruns<cudaPointerAttributes>([](auto* to) { cudaPointerGetAttributes(to, device); }));
}

void forked() {
  cudaGetLastError();
  if (fork() == 0) {
    SHOW(cudaGetLastError());
    SHOW(cudaGetDeviceCount(&number));
    SHOW(cudaSetDevice(0));
    SHOW(cudaMalloc(&other, 4));
    SHOW(cudaDeviceSynchronize());
    LAUNCH(idle<<<1, 1>>>());
    _exit(0);
  }
  wait(nullptr);
}

void attributes() {
  cudaDeviceProp is{};
  SHOW(cudaGetDeviceProperties(&is, 99));
  SHOW(cudaGetDeviceProperties(&is, 0));
  std::printf("%d.%d %d %d %d %d %zu %zu %zu %zu %zu %d %d %d %d %d %d %d\n", is.major, is.minor,
              is.warpSize, is.maxThreadsDim[2], is.maxGridSize[0], is.regsPerBlock,
              is.totalConstMem, is.sharedMemPerBlock, is.sharedMemPerMultiprocessor,
              is.sharedMemPerBlockOptin, is.reservedSharedMemPerBlock,
              is.maxThreadsPerMultiProcessor, is.maxBlocksPerMultiProcessor, is.managedMemory,
              is.cooperativeLaunch, is.unifiedAddressing, is.memoryPoolsSupported,
              is.canMapHostMemory);
  SHOW(cudaDeviceGetAttribute(&number, static_cast<cudaDeviceAttr>(0), 0));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 99));
  SHOW((cudaDeviceGetAttribute(&number, cudaDevAttrMaxGridDimY, 0), number));
  SHOW((cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size));
  SHOW((cudaDeviceGetLimit(&size, cudaLimitStackSize), size));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  SHOW((cudaDeviceGetLimit(&size, cudaLimitStackSize), size));
  SHOW(cudaDeviceGetLimit(&size, static_cast<cudaLimit>(99)));
  SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceReset());
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
  SHOW((cudaMemcpyFromSymbol(host, table, 16), host[1]));
}

void after_fault(char kind) {
  cudaStream_t stream;
  cudaFuncAttributes has{};
  LAUNCH(fault<<<1, 1>>>(kind, device));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaPeekAtLastError());
  if (kind != 'w') {
    return;
  }
  SHOW(cudaMalloc(&other, 4));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaFuncGetAttributes(&has, idle));
  SHOW(cudaGetDevice(&number));
  SHOW(cudaGetDeviceCount(&number));
  SHOW(cudaSetDevice(0));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
  SHOW(cudaFree(device));
  cudaGetLastError();
  LAUNCH(idle<<<1, 1>>>());
  SHOW(cudaDeviceReset());
  SHOW(cudaMalloc(&other, 4));
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  cudaMalloc(&device, 256);
  if (argc > 1) {
    after_fault(argv[1][0]);
    return 0;
  }
  for (auto part : {errors, memory, pointers, symbols, streams, copies, launches, flags, ranges,
                    pools, layouts, forked, attributes}) {
    part();
  }
}
