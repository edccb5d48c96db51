// A program with no runtime, whose argument names how it gets and launches its kernel. Builds with
// another STEP have other results.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

const char* const ptx = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .global .align 4 .u32 total;
.visible .entry store(.param .u64 out) {
  .reg .b64 %rd;
  ld.param.u64 %rd, [out];
  st.global.u32 [%rd], )" NUMBER(STEP) R"(;
})";

CUdeviceptr mapped_memory() {
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const size_t bytes = 2 << 20;
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr start = 0;
  cuMemCreate(&memory, bytes, &kind, 0);
  cuMemAddressReserve(&start, bytes, 0, 0, 0);
  cuMemMap(start, bytes, 0, memory, 0);
  cuMemSetAccess(start, bytes, &access, 1);
  return start;
}

int main(int /*argc*/, char** argv) {
  const auto is = [&](const char* scene) { return std::strcmp(argv[1], scene) == 0; };
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUdeviceptr out = 0;
  cuInit(0);
  // What an earlier context had is gone.
  cuCtxCreate(&context, nullptr, 0, 0);
  cuMemAlloc(&out, 4);
  cuCtxDestroy(context);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleLoadData(&module, ptx);
  cuModuleGetFunction(&kernel, module, "store");
  auto launch = cuLaunchKernel;
  if (is("library")) {
    CUlibrary library = nullptr;
    cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0);
    cuLibraryGetKernel(reinterpret_cast<CUkernel*>(&kernel), library, "store");
    cuGetProcAddress("cuLaunchKernel", reinterpret_cast<void**>(&launch), 12000,
                     CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr);
  }
  if (is("variable")) {
    cuModuleGetGlobal(&out, nullptr, module, "total");
  } else if (is("mapped")) {
    out = mapped_memory() + 8;
  } else if (!is("stale")) {
    cuMemAlloc(&out, 4);
  }
  if (is("dlsym")) {
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    launch = reinterpret_cast<decltype(launch)>(dlsym(driver, "cuLaunchKernel"));
  }
  size_t bytes = sizeof out;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &out, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra);
  int result = 0;
  cuMemcpyDtoH(&result, out, 4);
  std::printf("%d\n", result);
  cuDevicePrimaryCtxRelease(0);
}
