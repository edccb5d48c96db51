// Prints what the CUDA driver API answers to right and wrong calls. Its arguments name the parts
// to run. driver_answers.txt holds a GPU's answers, as this command prints them:
//
//   nvcc -arch=sm_90 -cudart shared driver_answers.cu -lcuda && ./a.out
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <thread>

#define SHOW(...) show(#__VA_ARGS__, (long long)(__VA_ARGS__))

__global__ void twice(int* data) { data[threadIdx.x] *= 2; }

namespace {

void show(const char* what, long long value) { std::printf("%s = %lld\n", what, value); }

const std::string header = ".version 8.0\n.target sm_90\n.address_size 64\n";
const std::string ptx = header + R"(
.visible .global .align 4 .u32 table[4] = {1, 2, 3, 4};
.visible .const .align 4 .u32 factor = 3;
.visible .global .attribute(.managed) .align 4 .u32 both = 9;
.visible .entry add(.param .u8 step, .param .u64 data) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<3>;
  ld.param.u8 %r0, [step];
  ld.param.u64 %rd0, [data];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd1, %r1, 4, %rd0;
  ld.const.u32 %r2, [factor];
  ld.global.u32 %r3, [%rd1];
  mad.lo.u32 %r3, %r0, %r2, %r3;
  st.global.u32 [%rd1], %r3;
}
.visible .entry idle() .maxntid 64 { ret; }
)";
const std::string caller = header + R"(
.extern .func (.param .b32 r) seven();
.visible .entry ask(.param .u64 out) {
  .reg .b32 %r;
  .reg .b64 %rd;
  { .param .b32 r; call (r), seven, (); ld.param.b32 %r, [r]; }
  ld.param.u64 %rd, [out];
  st.global.u32 [%rd], %r;
}
)";
const std::string callee =
    header + ".visible .func (.param .b32 r) seven() { st.param.b32 [r], 7; ret; }\n";
const std::string wrong = header + ".visible .entry k() { add.u32 %r1, %r2; }\n";

int host[64];
CUcontext context, current;
CUmodule module;
CUfunction add, idle, function;
CUdeviceptr device, address;
CUstream stream;
CUevent event;
void* pointer;
size_t size, offset;
int number, second;
unsigned flags;
const char* text;

void start() {
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuMemAlloc(&device, 256);
  cuMemsetD32(device, 0, 64);
  cuModuleLoadData(&module, ptx.c_str());
  cuModuleGetFunction(&add, module, "add");
  cuModuleGetFunction(&idle, module, "idle");
}

int word_at(CUdeviceptr at) {
  int word = -1;
  cuMemcpyDtoH(&word, at, 4);
  return word;
}

CUresult launch_add(CUfunction kernel, CUdeviceptr data, CUstream in = nullptr) {
  char step = 1;
  void* arguments[] = {&step, &data};
  return cuLaunchKernel(kernel, 1, 1, 1, 4, 1, 1, 0, in, arguments, nullptr);
}

void devices() {
  char name[4];
  SHOW(cuDriverGetVersion(&number));
  SHOW(cuDriverGetVersion(nullptr));
  SHOW(cuDeviceGetCount(&number));
  SHOW(cuCtxGetCurrent(&current));
  SHOW(cuMemAlloc(&address, 4));
  SHOW(cuInit(1));
  SHOW(cuInit(0));
  SHOW(cuDeviceGetCount(nullptr));
  SHOW(cuDeviceGet(&number, 99));
  SHOW(cuDeviceGet(nullptr, 0));
  SHOW(cuDeviceGetName(name, sizeof name, 0));
  SHOW(strnlen(name, sizeof name));
  SHOW(cuDeviceGetName(name, sizeof name, 99));
  SHOW(cuDeviceTotalMem(&size, 0));
  SHOW(cuDeviceTotalMem(&size, 99));
  SHOW((cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0), number));
  SHOW(cuDeviceGetAttribute(&number, CUdevice_attribute(0), 0));
  SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  SHOW((cuDeviceCanAccessPeer(&number, 0, 0), number));
  SHOW(cuMemAlloc(&address, 4));
  SHOW(cuMemFree(0));
  SHOW(cuMemAllocHost(&pointer, 4));
  SHOW(cuMemGetInfo(&size, &offset));
  SHOW(cuStreamCreate(&stream, 0));
  SHOW(cuStreamSynchronize(nullptr));
  SHOW(cuEventCreate(&event, 0));
  SHOW(cuModuleLoadData(&module, ptx.c_str()));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxGetDevice(&number));
  CUmemoryPool pool;
  SHOW(cuDeviceGetDefaultMemPool(&pool, 0));
  for (int code : {0,   1,   2,   3,   46,  101, 200, 201, 209, 215, 217, 218,  222,
                   300, 301, 400, 401, 500, 600, 700, 701, 702, 704, 705, 709,  710,
                   712, 713, 714, 715, 716, 719, 720, 800, 801, 912, 999, 12345}) {
    const char* message = "";
    const int status = cuGetErrorName(CUresult(code), &text);
    cuGetErrorString(CUresult(code), &message);
    std::printf("%d: %d %s: %s\n", code, status, text ? text : "-", message ? message : "-");
  }
}

void contexts() {
  CUcontext made;
  cuInit(0);
  SHOW((cuDevicePrimaryCtxGetState(0, &flags, &number), flags * 10 + number));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuDevicePrimaryCtxRetain(&context, 99));
  SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  SHOW(cuDevicePrimaryCtxRetain(&context, 0));
  SHOW((cuDevicePrimaryCtxGetState(0, &flags, &number), flags * 10 + number));
  SHOW((cuCtxGetCurrent(&current), current == nullptr));
  SHOW(cuCtxPopCurrent(&current));
  SHOW(cuCtxPushCurrent(nullptr));
  SHOW(cuCtxPushCurrent(context));
  SHOW((cuCtxGetFlags(&flags), flags));
  SHOW((cuCtxGetApiVersion(context, &flags), flags));
  SHOW(cuMemAlloc(&device, 4));
  SHOW(cuCtxCreate(&made, nullptr, 3, 0));
  SHOW(cuCtxCreate(&made, nullptr, 0, 99));
  SHOW(cuCtxCreate(&made, nullptr, CU_CTX_SCHED_SPIN, 0));
  SHOW((cuCtxGetCurrent(&current), current == made));
  SHOW((cuCtxGetFlags(&flags), flags));
  SHOW(cuMemAlloc(&address, 4));
  SHOW(cudaMalloc(&pointer, 4));
  SHOW((cuPointerGetAttribute(&current, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)pointer),
        current == made));
  SHOW(cuMemcpyDtoD(device, address, 4));
  std::thread([] { SHOW(cuMemAllocHost(&pointer, 4)); }).join();
  SHOW(cuCtxDestroy(nullptr));
  SHOW(cuCtxDestroy(made));
  SHOW((cuCtxGetCurrent(&current), current == context));
  SHOW(cuMemFree(address));
  SHOW(cuMemsetD8(device, 0, 4));
  SHOW(cuCtxDestroy(context));
  SHOW(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
  SHOW((cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE), size));
  SHOW(cuCtxGetLimit(&size, CUlimit(99)));
  SHOW(cuCtxEnablePeerAccess(context, 0));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW((cuDevicePrimaryCtxGetState(0, &flags, &number), flags * 10 + number));
  SHOW((cuCtxGetCurrent(&current), current == context));
  SHOW(cuMemAlloc(&address, 4));
  SHOW((cuDevicePrimaryCtxRetain(&current, 0), current == context));
  SHOW(cuMemFree(device));
  SHOW(cuDevicePrimaryCtxReset(0));
  SHOW((cuDevicePrimaryCtxGetState(0, &flags, &number), number));
  SHOW(cuMemAlloc(&address, 4));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuCtxSetCurrent(nullptr));
  SHOW((cuCtxGetCurrent(&current), current == nullptr));
}

void modules() {
  start();
  CUmodule other;
  char log[512] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                            CU_JIT_MAX_REGISTERS};
  void* values[] = {log, (void*)sizeof log, (void*)32};
  SHOW(cuModuleLoadDataEx(&other, ptx.c_str(), 3, options, values));
  SHOW(values[1]);
  values[1] = (void*)sizeof log;
  SHOW(cuModuleLoadDataEx(&other, wrong.c_str(), 3, options, values));
  SHOW(std::strstr(log, "error") != nullptr);
  SHOW((size_t)values[1] - std::strlen(log));
  options[2] = CUjit_option(999);
  SHOW(cuModuleLoadDataEx(&other, ptx.c_str(), 3, options, values));
  SHOW(cuModuleLoadData(&other, "no code at all"));
  SHOW(cuModuleLoadData(&other, ""));
  SHOW(cuModuleLoadData(&other, nullptr));
  SHOW(cuModuleLoadData(nullptr, ptx.c_str()));
  SHOW(cuModuleLoadData(&other, caller.c_str()));
  SHOW(cuModuleLoadData(&other, ".version 99.0\n.target sm_90\n.address_size 64\n"));
  SHOW(cuModuleLoadData(&other, ".version 8.7\n.target sm_120\n.address_size 64\n"));
  SHOW(cuModuleLoad(&other, "no such file"));
  SHOW(cuModuleGetFunction(&function, module, "none"));
  SHOW(cuModuleGetFunction(&function, nullptr, "add"));
  SHOW(cuModuleGetFunction(&function, module, nullptr));
  SHOW((cuModuleGetFunction(&function, module, "add"), function == add));
  SHOW((cuModuleGetFunctionCount(&flags, module), flags));
  SHOW(cuModuleGetGlobal(&address, &size, module, "none"));
  SHOW(cuModuleGetGlobal(nullptr, nullptr, module, "table"));
  SHOW((cuModuleGetGlobal(&address, &size, module, "table"), size));
  SHOW(word_at(address + 4));
  SHOW(cuMemFree(address));
  SHOW((cuModuleGetGlobal(&address, nullptr, module, "both"), *(int*)address));
  SHOW((cuModuleGetGlobal(&address, nullptr, module, "factor"), cuMemsetD32(address, 5, 1)));
  SHOW((launch_add(add, device), word_at(device)));
  SHOW((cuFuncGetModule(&other, add), other == module));
  SHOW((cuFuncGetName(&text, add), std::strcmp(text, "add")));
  SHOW((cuFuncGetParamInfo(add, 1, &offset, &size), offset * 100 + size));
  SHOW(cuFuncGetParamInfo(add, 2, &offset, &size));
  for (int which : {0, 1, 3, 5, 6, 7, 8, 9, 10, 11, 14, 15, 99}) {
    number = -7;
    const int status = cuFuncGetAttribute(&number, CUfunction_attribute(which), idle);
    std::printf("attribute %d: %d %d\n", which, status, number);
  }
  SHOW(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, nullptr));
  SHOW(cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_NUM_REGS, 8));
  SHOW(cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
  SHOW(cuFuncSetCacheConfig(add, CU_FUNC_CACHE_PREFER_L1));
  SHOW((cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 256, 0), number));
  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 0, 0));
  SHOW((cuOccupancyMaxPotentialBlockSize(&number, &second, add, nullptr, 0, 0), second));
  SHOW((cuOccupancyMaxPotentialBlockSize(&number, &second, add, nullptr, 0, 200), second));
  SHOW((cuOccupancyMaxPotentialBlockSize(&number, &second, idle, nullptr, 0, 0), second));
  const auto by_size = [](int threads) { return size_t(threads) * 100; };
  SHOW((cuOccupancyMaxPotentialBlockSize(&number, &second, add, by_size, 0, 0), second));
  SHOW(cuModuleUnload(nullptr));
  SHOW(cuModuleUnload(module));
}

CUresult add_ptx(CUlinkState state, const std::string& code) {
  return cuLinkAddData(state, CU_JIT_INPUT_PTX, (void*)code.c_str(), code.size() + 1, "a.ptx", 0,
                       nullptr, nullptr);
}

void links() {
  start();
  CUlinkState state;
  SHOW(cuLinkCreate(0, nullptr, nullptr, &state));
  SHOW(add_ptx(state, caller));
  SHOW(cuLinkComplete(state, &pointer, &size));
  SHOW(cuLinkDestroy(state));
  cuLinkCreate(0, nullptr, nullptr, &state);
  SHOW(add_ptx(state, wrong));
  SHOW(cuLinkAddFile(state, CU_JIT_INPUT_PTX, "no such file", 0, nullptr, nullptr));
  SHOW(cuLinkAddData(state, CU_JIT_INPUT_CUBIN, host, sizeof host, "", 0, nullptr, nullptr));
  cuLinkDestroy(state);
  cuLinkCreate(0, nullptr, nullptr, &state);
  SHOW(add_ptx(state, caller));
  SHOW(add_ptx(state, callee));
  SHOW(cuLinkComplete(state, &pointer, &size));
  const std::string cubin((const char*)pointer, size);
  SHOW(cuLinkDestroy(state));
  SHOW(cubin.compare(1, 3, "ELF"));
  SHOW(cuModuleLoadData(&module, cubin.data()));
  SHOW(cuModuleGetFunction(&function, module, "ask"));
  void* arguments[] = {&device};
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(word_at(device));
  SHOW(cuLinkDestroy(nullptr));
}

void libraries() {
  CUlibrary library;
  CUkernel kernel;
  cuInit(0);
  SHOW(cuLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuLibraryGetKernel(&kernel, library, "add"));
  SHOW(cuKernelGetFunction(&function, kernel));
  SHOW(cuLibraryGetGlobal(&address, &size, library, "table"));
  SHOW((cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel, 0), number));
  start();
  SHOW(cuLibraryGetKernel(&kernel, library, "none"));
  SHOW(cuLibraryGetKernel(&kernel, nullptr, "add"));
  SHOW(cuLibraryGetKernel(&kernel, library, "add"));
  SHOW((cuLibraryGetKernelCount(&flags, library), flags));
  SHOW((cuKernelGetName(&text, kernel), std::strcmp(text, "add")));
  SHOW(cuKernelGetFunction(&function, kernel));
  SHOW((launch_add(function, device), launch_add((CUfunction)kernel, device), word_at(device)));
  SHOW((cuLibraryGetGlobal(&address, &size, library, "table"), word_at(address)));
  SHOW(cuLibraryGetManaged(&address, &size, library, "table"));
  SHOW((cuLibraryGetManaged(&address, &size, library, "both"), *(int*)address));
  SHOW((cuLibraryGetModule(&module, library), cuModuleGetFunction(&idle, module, "idle")));
  SHOW(cuModuleUnload(module));
  SHOW(cuLibraryUnload(library));
  SHOW(cuLibraryLoadFromFile(&library, "no such file", nullptr, nullptr, 0, nullptr, nullptr, 0));

  cudaLibrary_t same;
  cudaKernel_t handle;
  SHOW(cudaLibraryLoadData(&same, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cudaLibraryGetKernel(&handle, same, "none"));
  SHOW(cudaGetLastError());
  SHOW(cudaLibraryGetKernel(&handle, same, "add"));
  char step = 2;
  void* arguments[] = {&step, &device};
  SHOW(cudaLaunchKernel((const void*)handle, 1, 1, arguments, 0, nullptr));
  SHOW(word_at(device));
  SHOW((cudaLibraryGetGlobal(&pointer, &size, same, "table"), size));
  SHOW(cudaDeviceReset());
  SHOW(cudaMalloc((void**)&device, 4));
  SHOW(cudaMemset((void*)device, 0, 4));
  SHOW(cudaLaunchKernel((const void*)handle, 1, 1, arguments, 0, nullptr));
  SHOW(word_at(device));
  SHOW(cudaLibraryUnload(same));
}

void launches() {
  start();
  struct {
    char step = 2;
    CUdeviceptr data = device;
    long beyond = 0;
  } buffer;
  void* arguments[] = {&buffer.step, &buffer.data};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  const auto launch = [](CUfunction kernel, unsigned grid, unsigned block, unsigned shared,
                         void** list, void** more) {
    return cuLaunchKernel(kernel, grid, 1, 1, block, 1, 1, shared, nullptr, list, more);
  };
  SHOW((size = 16, launch(add, 1, 1, 0, nullptr, extra)));
  SHOW(word_at(device));
  SHOW(launch(add, 1, 1, 0, arguments, extra));
  SHOW((size = 24, launch(add, 1, 1, 0, nullptr, extra)));
  SHOW((size = 0, launch(idle, 1, 1, 0, nullptr, extra)));
  SHOW(launch(add, 1, 1, 0, nullptr, nullptr));
  SHOW(launch(add, 1, 1, 0, arguments, extra + 4));
  SHOW(launch(add, 1, 1, 0, nullptr, extra + 2));
  SHOW(launch(nullptr, 1, 1, 0, nullptr, nullptr));
  SHOW(launch(idle, 0, 1, 0, nullptr, nullptr));
  SHOW(launch(idle, 1, 65, 0, nullptr, nullptr));
  SHOW(launch(add, 1, 2048, 0, arguments, nullptr));
  SHOW(launch(idle, 1, 1, 50000, nullptr, nullptr));
  SHOW(cuFuncSetAttribute(idle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000));
  SHOW(launch(idle, 1, 1, 50000, nullptr, nullptr));
  SHOW(cuLaunchCooperativeKernel(idle, 2, 1, 1, 32, 1, 1, 0, nullptr, nullptr));
  SHOW(cuLaunchCooperativeKernel(idle, 1 << 20, 1, 1, 32, 1, 1, 0, nullptr, nullptr));
  CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  attribute.value.cooperative = 1;
  CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, nullptr, &attribute, 1};
  cuMemsetD32(device, 0, 1);
  SHOW((size = 16, cuLaunchKernelEx(&config, add, nullptr, extra)));
  SHOW(word_at(device));
  SHOW((config.gridDimX = 1 << 20, cuLaunchKernelEx(&config, idle, nullptr, nullptr)));
  SHOW(cuLaunchKernelEx(nullptr, idle, nullptr, nullptr));
  SHOW(cudaGetLastError());
  SHOW(cuLaunchHostFunc(nullptr, nullptr, nullptr));
  SHOW(cuLaunchHostFunc(nullptr, [](void*) { number = cuCtxSynchronize(); }, nullptr));
  SHOW(cuStreamAddCallback(nullptr, [](CUstream, CUresult is, void*) { second = is + 1; }, 0, 0));
  SHOW((cuCtxSynchronize(), number * 10 + second));
}

void show_pointer(const char* kind, CUdeviceptr at) {
  std::printf("%s:", kind);
  for (int which : {1, 2, 3, 4, 6, 8, 9, 11, 12, 13, 17}) {
    long long value = 0;
    long long listed = 0;
    auto attribute = CUpointer_attribute(which);
    void* list = &listed;
    const int status = cuPointerGetAttribute(&value, attribute, at);
    const int list_status = cuPointerGetAttributes(1, &attribute, &list, at);
    for (long long* each : {&value, &listed}) {
      if (which == 1 || which == 17) {
        *each = *each != 0;
      } else if ((which == 3 || which == 4 || which == 11) && *each != 0) {
        *each += 100 - (long long)at;
      }
    }
    std::printf(" %d=%d,%d/%d,%d", which, status, (int)value, list_status, (int)listed);
  }
  std::printf("\n");
}

void memory() {
  start();
  SHOW(cuMemAlloc(&address, 0));
  SHOW(cuMemAlloc(nullptr, 4));
  SHOW(cuMemAlloc(&address, size_t{1} << 50));
  SHOW(cuMemFree(0));
  SHOW(cuMemFree(device + 4));
  SHOW((cuMemAllocPitch(&address, &size, 100, 3, 4), size));
  SHOW(cuMemAllocPitch(&address, &size, 100, 3, 3));
  SHOW(cuMemAllocPitch(&address, &size, 0, 3, 4));
  SHOW((cuMemGetAddressRange(&address, &size, device + 9), (address == device) * size));
  SHOW(cuMemGetAddressRange(&address, &size, (CUdeviceptr)host));
  show_pointer("pageable", (CUdeviceptr)host);
  show_pointer("device", device + 4);
  SHOW(cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
  SHOW(cuMemAllocManaged(&address, 64, 0));
  SHOW(cuMemAllocManaged(&address, 64, CU_MEM_ATTACH_GLOBAL));
  show_pointer("managed", address + 4);
  const CUmemLocation gpu{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  SHOW(cuMemPrefetchAsync(address, 64, gpu, 0, nullptr));
  SHOW(cuMemAdvise(address, 64, CU_MEM_ADVISE_SET_READ_MOSTLY, gpu));
  SHOW(cuStreamAttachMemAsync(nullptr, address, 0, CU_MEM_ATTACH_HOST));
  SHOW(cuMemFree(address));
  SHOW(cuMemAllocHost(&pointer, 0));
  SHOW(cuMemHostAlloc(&pointer, 64, 64));
  SHOW(cuMemHostAlloc(&pointer, 64, CU_MEMHOSTALLOC_PORTABLE));
  show_pointer("pinned", (CUdeviceptr)pointer + 4);
  SHOW((cuMemHostGetFlags(&flags, pointer), flags));
  SHOW((cuMemHostGetDevicePointer(&address, pointer, 0), address == (CUdeviceptr)pointer));
  SHOW(cuMemFreeHost(pointer));
  SHOW(cuMemFreeHost(host));
  SHOW(cuMemHostUnregister(host));
  SHOW(cuMemHostRegister(host, sizeof host, 0));
  SHOW(cuMemHostRegister(host, sizeof host, 0));
  SHOW(cuMemHostUnregister(host));
  SHOW(cuMemAllocAsync(&address, 0, nullptr));
  SHOW(cuMemAllocAsync(&address, 64, nullptr));
  show_pointer("pooled", address + 4);
  CUmemoryPool pool;
  SHOW(cuDeviceGetDefaultMemPool(&pool, 0));
  SHOW((cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &size), size));
  SHOW(cuMemFreeAsync(address, nullptr));
  SHOW(cuMemPoolDestroy(pool));
  CUmemAccessDesc access{gpu, CU_MEM_ACCESS_FLAGS_PROT_NONE};
  SHOW(cuMemPoolSetAccess(pool, &access, 1));
  SHOW((cuMemPoolGetAccess(&access.flags, pool, &access.location), access.flags));
  SHOW(cuMemPoolSetAccess(pool, &access, 1));
}

void copies() {
  start();
  for (int i = 0; i < 64; ++i) {
    host[i] = i;
  }
  SHOW(cuMemcpyHtoD(device, host, 256));
  SHOW(cuMemcpyHtoD(device + 4, host, 256));
  SHOW(cuMemcpyHtoD(0, host, 4));
  SHOW(cuMemcpyHtoD(0, nullptr, 0));
  SHOW(cuMemcpyHtoD((CUdeviceptr)host, host + 1, 4));
  SHOW(cuMemcpyDtoH(nullptr, device, 4));
  SHOW(cuMemcpyDtoD(device, (CUdeviceptr)host, 4));
  SHOW((cuMemcpy(device, device + 8, 4), word_at(device)));
  SHOW((cuMemcpyPeer(device, context, device + 12, context, 4), word_at(device)));
  SHOW((cuMemsetD16(device, 0x0102, 2), word_at(device)));
  SHOW((cuMemsetD32Async(device, 0x01020304, 2, nullptr), word_at(device + 4)));
  SHOW(cuMemsetD32(device + 2, 0, 1));
  SHOW(cuMemsetD16(device + 1, 0, 1));
  SHOW(cuMemsetD32(device, 0, 65));
  SHOW(cuMemsetD32(0, 0, 0));
  SHOW((cuMemsetD2D32(device, 16, 77, 2, 2), word_at(device + 20) * 100 + word_at(device + 24)));
  SHOW(cuMemsetD2D32(device, 18, 0, 2, 2));
  SHOW(cuMemsetD2D8(device, 4, 0, 8, 2));
  CUDA_MEMCPY2D flat{.srcXInBytes = 4, .srcY = 1, .srcMemoryType = CU_MEMORYTYPE_HOST};
  flat.srcHost = host;
  flat.srcPitch = 32;
  flat.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  flat.dstDevice = device;
  flat.dstPitch = 16;
  flat.WidthInBytes = 8;
  flat.Height = 2;
  SHOW((cuMemcpy2D(&flat), word_at(device + 20)));
  SHOW((flat.dstPitch = 4, cuMemcpy2D(&flat)));
  SHOW((flat.dstPitch = 0, flat.Height = 1, cuMemcpy2D(&flat)));
  SHOW((flat.dstPitch = 16, flat.dstXInBytes = 12, flat.Height = 2, cuMemcpy2D(&flat)));
  SHOW((flat.dstXInBytes = 0, flat.dstMemoryType = CUmemorytype(0), cuMemcpy2D(&flat)));
  SHOW(cuMemcpy2D(nullptr));
  CUDA_MEMCPY3D deep{.srcZ = 1, .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = host};
  deep.srcPitch = deep.dstPitch = 16;
  deep.srcHeight = deep.dstHeight = 4;
  deep.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  deep.dstDevice = device;
  deep.WidthInBytes = 8;
  deep.Height = deep.Depth = 2;
  SHOW((cuMemcpy3D(&deep), word_at(device + 84)));
  SHOW((deep.dstHeight = 1, cuMemcpy3D(&deep)));
  SHOW((deep.dstHeight = 0, deep.Depth = 1, cuMemcpy3D(&deep)));
}

void streams() {
  start();
  CUevent later;
  float milliseconds;
  SHOW(cuStreamCreate(&stream, 2));
  SHOW(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, -1));
  SHOW((cuStreamGetFlags(stream, &flags), flags));
  SHOW((cuStreamGetPriority(stream, &number), number));
  SHOW((cuStreamGetCtx(stream, &current), current == context));
  SHOW(cuEventCreate(&event, 8));
  SHOW(cuEventCreate(&event, 0));
  SHOW(cuEventCreate(&later, 0));
  SHOW(cuEventQuery(event));
  SHOW(cuEventElapsedTime(&milliseconds, event, later));
  SHOW(cuEventRecord(event, nullptr));
  SHOW(cuStreamWaitEvent(stream, event, 0));
  SHOW(launch_add(add, device, stream));
  SHOW(cuEventRecord(later, stream));
  SHOW(cuEventSynchronize(later));
  SHOW(cuEventElapsedTime(&milliseconds, event, later));
  SHOW(cuStreamQuery(stream));
  SHOW(cuEventRecord(nullptr, stream));
  SHOW(cuStreamWriteValue32(stream, device + 4, 41, 0));
  SHOW(cuStreamWriteValue32(stream, device + 2, 41, 0));
  SHOW((cuStreamSynchronize(stream), word_at(device + 4)));
  SHOW(cuCtxSetCurrent(nullptr));
  SHOW(cuStreamSynchronize(stream));
  SHOW(cuEventRecord(event, stream));
  SHOW(cuMemcpyHtoDAsync(device, host, 4, stream));
  SHOW(launch_add(add, device, stream));
  SHOW(launch_add(add, device));
  SHOW(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, add));
  SHOW(cuModuleGetFunction(&function, module, "add"));
  SHOW(cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device));
  SHOW(cuMemcpyDtoH(host, device, 4));
  SHOW(cuEventSynchronize(event));
  SHOW(cuEventDestroy(event));
  SHOW(cuStreamDestroy(stream));
  SHOW(cuMemFree(device));
  SHOW(cuModuleUnload(module));
  SHOW((cuCtxSetCurrent(context), cuStreamDestroy(nullptr)));
}

void mappings() {
  start();
  CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED};
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle first, next, same;
  size_t page = 0;
  unsigned long long rights = 9;
  SHOW((cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM), page));
  SHOW(cuMemCreate(&first, 4096, &kind, 0));
  SHOW(cuMemCreate(&first, 0, &kind, 0));
  SHOW(cuMemCreate(&first, page, &kind, 1));
  SHOW(cuMemCreate(&first, page, &kind, 0));
  SHOW(cuMemCreate(&next, 2 * page, &kind, 0));
  SHOW(cuMemAddressReserve(&address, 4096, 0, 0, 0));
  SHOW(cuMemAddressReserve(&address, page, 3, 0, 0));
  SHOW(cuMemAddressReserve(&address, 4 * page, 0, 0, 0));
  SHOW(address % page);
  SHOW(cuMemSetAccess(address, page, &access, 1));
  SHOW(cuMemMap(address, 2 * page, 0, first, 0));
  SHOW(cuMemMap(address, page, page, next, 0));
  SHOW(cuMemMap(address + 4096, page, 0, first, 0));
  SHOW(cuMemMap(address, page, 0, first, 0));
  SHOW(cuMemMap(address, page, 0, first, 0));
  SHOW(cuMemMap(address + page, 2 * page, 0, next, 0));
  SHOW((cuMemGetAccess(&rights, &kind.location, address), rights));
  SHOW(cuMemsetD32(address, 5, 1));
  SHOW(cuMemSetAccess(address, 4 * page, &access, 1));
  SHOW(cuMemSetAccess(address, 3 * page, &access, 1));
  SHOW((cuMemGetAccess(&rights, &kind.location, address + page), rights));
  SHOW(cuMemsetD32(address + page - 8, 5, 4));
  SHOW((launch_add(add, address + page - 8), word_at(address + page + 4)));
  SHOW((cuMemGetAddressRange(&device, &size, address + page), size / page));
  SHOW((cuMemRetainAllocationHandle(&same, (void*)(address + page)), same == next));
  SHOW(cuMemRelease(same));
  SHOW(cuMemRelease(next));
  SHOW(word_at(address + page));
  SHOW(cuMemMap(address + 3 * page, page, 0, first, 0));
  SHOW(cuMemSetAccess(address + 3 * page, page, &access, 1));
  SHOW(word_at(address + 4 * page - 4));
  SHOW(cuMemAddressFree(address, 4 * page));
  SHOW(cuMemUnmap(address + page, page));
  SHOW(cuMemUnmap(address, 3 * page));
  SHOW(cuMemsetD32(address, 5, 1));
  SHOW(cuMemUnmap(address, page));
  SHOW(word_at(address + 4 * page - 4));
  SHOW(cuMemExportToShareableHandle(&number, first, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
  SHOW(cuMemUnmap(address + 3 * page, page));
  SHOW(cuMemRelease(first));
  SHOW(cuMemAddressFree(address, page));
  SHOW(cuMemAddressFree(address, 4 * page));
}

void entry_points() {
  CUdriverProcAddressQueryResult found;
  const auto find = [&](const char* name, int version, int how = 0) {
    pointer = host;
    found = CUdriverProcAddressQueryResult(9);
    const int status = cuGetProcAddress(name, &pointer, version, how, &found);
    return status * 100 + found * 10 + (pointer != nullptr);
  };
  SHOW(find("cuInit", 12000));
  SHOW(find("cuNoSuchCall", 12000));
  SHOW(find("cuMemAlloc_v2", 12000));
  SHOW(find("cuMemAllocAsync", 11000));
  SHOW(find("cuInit", 99000));
  SHOW(find("cuInit", 12000, 4));
  SHOW(find("cuMemcpyHtoD", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
  const auto upload = (decltype(&cuMemcpyHtoD))pointer;
  cudaDriverEntryPointQueryResult result;
  SHOW(cudaGetDriverEntryPointByVersion("cuNoSuchCall", &pointer, 12000, 0, &result));
  SHOW(result);
  SHOW(cudaGetDriverEntryPointByVersion("cuInit", &pointer, 99000, 0, &result));
  SHOW(cudaGetLastError());
  SHOW(cudaGetDriverEntryPointByVersion("cuMemAlloc", &pointer, 12000, 0, nullptr));
  const auto allocate = (decltype(&cuMemAlloc))pointer;
  SHOW(cuDeviceGetCount(&number));
  SHOW((cuCtxGetCurrent(&current), current != nullptr));
  SHOW(cudaSetDevice(0));
  SHOW((cuCtxGetCurrent(&current), cuDevicePrimaryCtxRetain(&context, 0), current == context));
  SHOW(allocate(&device, 4));
  SHOW(upload(device, &(number = 21), 4));
  SHOW(cudaGetFuncBySymbol(&function, (const void*)twice));
  void* arguments[] = {&device};
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  const auto download = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemcpyDtoH_v2");
  SHOW((((decltype(&cuMemcpyDtoH))download)(host, device, 4), host[0]));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(word_at(device));
  SHOW(cudaFree((void*)device));
  SHOW(cudaGetFuncBySymbol(&function, host));
  SHOW(cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrAccessSupported, 0, 0));
  std::thread([] {
    SHOW((cudaGetDevice(&number), cuCtxGetCurrent(&current), current == context));
    SHOW((cudaFree(nullptr), cuCtxGetCurrent(&current), current == context));
  }).join();
}

void sharing() {
  struct {
    CUipcMemHandle memory;
    CUipcEventHandle event;
  } handles;
  int channel[2];
  if (pipe(channel) == 0 && fork() == 0) {
    SHOW(read(channel[0], &handles, sizeof handles));
    start();
    SHOW(cuIpcOpenEventHandle(&event, handles.event));
    SHOW(cuStreamWaitEvent(nullptr, event, 0));
    SHOW(cuIpcOpenMemHandle(&address, handles.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    SHOW((launch_add(add, address), word_at(address)));
    SHOW(cuIpcCloseMemHandle(address));
    SHOW(cuIpcOpenMemHandle(&address, {}, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    return;
  }
  start();
  cuMemsetD32(device, 10, 64);
  SHOW(cuIpcGetMemHandle(&handles.memory, (CUdeviceptr)host));
  SHOW(cuIpcGetMemHandle(&handles.memory, device));
  SHOW(cuIpcOpenMemHandle(&address, handles.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  SHOW((cuEventCreate(&event, 0), cuIpcGetEventHandle(&handles.event, event)));
  cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
  SHOW(cuIpcGetEventHandle(&handles.event, event));
  SHOW(cuEventRecord(event, nullptr));
  SHOW((write(channel[1], &handles, sizeof handles), wait(nullptr), word_at(device)));
}

void fault() {
  start();
  SHOW(launch_add(add, 256));
  SHOW(cuCtxSynchronize());
  SHOW(cuMemAlloc(&address, 4));
  SHOW(cuCtxGetCurrent(&current));
  SHOW(cuDeviceGetCount(&number));
  SHOW(launch_add(add, device));
  SHOW(cuModuleLoadData(&module, ptx.c_str()));
  SHOW(cuDevicePrimaryCtxRelease(0));
}

}  // namespace

// Each part has a process of its own, in which nothing has used CUDA before.
int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
#define PART(name) std::pair(#name, &name)
  for (const auto& [name, part] :
       {PART(devices), PART(contexts), PART(modules), PART(links), PART(libraries), PART(launches),
        PART(memory), PART(copies), PART(streams), PART(mappings), PART(entry_points),
        PART(sharing), PART(fault)}) {
    if (argc > 1 && std::strcmp(argv[1], name) != 0) {
      continue;
    }
    std::printf("-- %s\n", name);
    if (fork() == 0) {
      part();
      return 0;
    }
    wait(nullptr);
  }
}
