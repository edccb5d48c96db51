// Launches from the device, right and wrong; build it with -rdc=true. device_launches.txt holds a
// GPU's output. With an argument, it has that race instead.
#include <cstdio>
#include <string>

#define SHOW(...) printf("%s = %d\n", #__VA_ARGS__, static_cast<int>(__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, printf("%s = %d\n", #__VA_ARGS__, cudaGetLastError()))

struct Mixed {
  char small;
  double large;
};

__global__ void append(int* number, int digit) { *number = *number * 10 + digit; }
__global__ void idle() {}
__global__ void __launch_bounds__(64) bounded() {}

__global__ void unpack(char first, Mixed mixed, int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.y] = first + mixed.small + static_cast<int>(mixed.large);
  __syncthreads();
  atomicAdd(out, tile[1 - threadIdx.y] * gridDim.z);
}

__global__ void sum(const int* terms, int count, int* out) {
  for (int i = 0; i < count; ++i) {
    *out += terms[i];
  }
}

__global__ void nest(int* number, int digit) {
  if (digit < 4) {
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, digit + 4);
    append<<<1, 1>>>(number, digit);
    nest<<<1, 1>>>(number, digit + 1);
  }
}

__global__ void descend(int* depth) {
  if (++*depth < 100) {
    descend<<<1, 1>>>(depth);
  }
}

__global__ void order(int* out, bool waits) {
  cudaStream_t first;
  cudaStream_t second;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(out, 4);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(out + 1, 5);
  append<<<1, 1, 0, cudaStreamFireAndForget>>>(out + 1, 6);
  append<<<1, 1, 0, first>>>(out, 1);
  append<<<1, 1, 0, first>>>(out, 2);
  cudaEventRecord(event, first);
  if (waits) {
    cudaStreamWaitEvent(second, event, 0);
  }
  append<<<1, 1, 0, second>>>(out, 3);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
  cudaEventDestroy(event);
}

__global__ void gather(int* terms, int* out, bool has_barrier, bool overwrites) {
  terms += blockIdx.x * blockDim.x;
  terms[threadIdx.x] = threadIdx.x;
  if (has_barrier) {
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    sum<<<1, 1>>>(terms, blockDim.x, out + blockIdx.x);
    if (overwrites) {
      terms[0] = 7;
    }
  }
}

__global__ void release(int* memory) { cudaFree(memory); }

__global__ void transfer(int* out) {
  int* scratch;
  cudaMalloc(reinterpret_cast<void**>(&scratch), 16);
  SHOW(cudaMemsetAsync(scratch, 0, 16, nullptr));
  append<<<1, 1>>>(scratch + 1, 2);
  cudaMemcpyAsync(out, scratch + 1, 4, cudaMemcpyDeviceToDevice, nullptr);
  SHOW(cudaMemcpy2DAsync(out + 1, 4, scratch, 8, 2, 2, cudaMemcpyDeviceToDevice, nullptr));
  SHOW(cudaMemset2DAsync(out + 3, 2, 0, 1, 2, nullptr));
  release<<<1, 1, 0, cudaStreamTailLaunch>>>(scratch);
}

__global__ void pass(int* out) {
  unpack<<<dim3(1, 1, 3), dim3(1, 2), 8>>>(1, Mixed{20, 300.0}, out);
}

__global__ void answers(int* out) {
  cudaStream_t stream;
  cudaEvent_t event;
  void* memory;
  int number = -1;
  LAUNCH(idle<<<0, 1>>>());
  LAUNCH(idle<<<1, 1025>>>());
  LAUNCH(idle<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(idle<<<dim3(1, 65536), 1>>>());
  LAUNCH(idle<<<1, 1, 1 << 20>>>());
  LAUNCH(idle<<<1, 1, 60000>>>());
  LAUNCH(bounded<<<1, 128>>>());
  LAUNCH(idle<<<1, 1, 0, cudaStreamPerThread>>>());
  SHOW(cudaStreamCreateWithFlags(&stream, 0));
  SHOW(cudaStreamCreateWithFlags(&stream, 2));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaEventCreateWithFlags(&event, 0));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  SHOW(cudaStreamWaitEvent(nullptr, event, 0));
  SHOW(cudaEventRecord(event, cudaStreamTailLaunch));
  SHOW(cudaEventRecord(event, cudaStreamFireAndForget));
  SHOW(cudaStreamWaitEvent(cudaStreamTailLaunch, event, 0));
  SHOW(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0));
  SHOW(cudaMalloc(&memory, 1 << 30));
  SHOW(cudaMalloc(&memory, 0));
  SHOW(cudaFree(nullptr));
  SHOW(cudaMemcpyAsync(out, out + 1, 4, cudaMemcpyHostToDevice, nullptr));
  SHOW(cudaMemcpyAsync(out, out + 1, 4, cudaMemcpyDefault, nullptr));
  SHOW(cudaMemcpyAsync(out, out + 1, 0, cudaMemcpyDeviceToDevice, nullptr));
  SHOW((cudaGetDevice(&number), number));
  SHOW((cudaGetDeviceCount(&number), number));
  SHOW((cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0), number));
  for (int code : {0, 1, 2, 9, 21, 98, 400}) {
    const auto error = static_cast<cudaError_t>(code);
    printf("%s: %s\n", cudaGetErrorName(error), cudaGetErrorString(error));
  }
  cudaGetLastError();
}

int main(int argc, char** argv) {
  const std::string race = argc > 1 ? argv[1] : "";
  int* out;
  int* terms;
  cudaMalloc(&out, 16);
  cudaMalloc(&terms, 128 * sizeof(int));
  const auto scene = [&](const char* name, auto launch) {
    int values[4];
    cudaMemset(out, 0, 16);
    launch();
    const int error = cudaMemcpy(values, out, 16, cudaMemcpyDeviceToHost);
    std::printf("%s: %d; %d %d %d %d\n", name, error, values[0], values[1], values[2], values[3]);
  };
  scene("parameters", [&] { pass<<<1, 1>>>(out); });
  scene("nested", [&] { nest<<<1, 1>>>(out, 1); });
  scene("deep", [&] { descend<<<1, 1>>>(out); });
  scene("streams", [&] { order<<<1, 1>>>(out, race != "streams"); });
  scene("gather", [&] { gather<<<2, 64>>>(terms, out, race != "barrier", race == "overwrite"); });
  scene("transfers", [&] { transfer<<<1, 1>>>(out); });
  scene("answers", [&] { answers<<<1, 1>>>(out); });
}
