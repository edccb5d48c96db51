// One program that goes right or wrong in many ways; its argument picks one. `__clang__` stands in
// for a compiler that changes the code's meaning. Expected output holds this file's line numbers.
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

#ifdef __clang__
#define DIFFERS(nvcc, clang) (clang)
#else
#define DIFFERS(nvcc, clang) (nvcc)
#endif

struct Node {
  char tag;
  Node* next;
  int* end;
  const int* host;
  void* heap;
  int (*function)(int);
};

struct Padded {
  char tag;
  int value;
};

__device__ int counter;
__device__ int twice(int x) { return 2 * x; }

__global__ void count_up(int* out) { out[threadIdx.x] = static_cast<int>(threadIdx.x); }
__global__ void greet(int* out) { printf("thread %d\n", *out = 7); }
__global__ void link(Node* nodes, int* numbers, const int* host, bool with_code) {
  auto& node = nodes[threadIdx.x];
  node.tag = 'n';
  node.next = &nodes[(threadIdx.x + 1) % 32];
  node.end = numbers + 64;
  node.host = host;
  node.heap = with_code ? malloc(DIFFERS(16, 48)) : nullptr;
  node.function = with_code ? twice : nullptr;
}
__global__ void pad(Padded* out) {
  if (DIFFERS(false, true)) {
    memset(out, 0, sizeof *out);
  }
  out->tag = 1;
  out->value = 2;
}
__global__ void point(int** out, int* numbers) { *out = numbers + DIFFERS(1, 2); }
__global__ void slip(int, int* out) {
  const int value = threadIdx.x == 5 ? DIFFERS(50, 51) : 0;
  out[threadIdx.x] = value;
}
__global__ void omit(int* out) {
  if (threadIdx.x != DIFFERS(99, 1)) {
    out[threadIdx.x] = 0;
  }
}
__global__ void rest() {}
__global__ void miscount() { counter = DIFFERS(1, 2); }
__global__ void store(int* out, int value) { *out = value; }

extern "C" __global__ void fuse(const float4* in, float2* out) {
  const float4 v = in[threadIdx.x];
  const float area = v.x * v.y;
  out[threadIdx.x] = make_float2(area, area - v.z);
}
__global__ void root(float* values) { values[threadIdx.x] = sqrtf(threadIdx.x * threadIdx.x); }
__global__ void arrive(int* order) {
  if (threadIdx.x == 0) {
    order[atomicAdd(&counter, 1)] = DIFFERS(blockIdx.x, 15 - blockIdx.x);
  }
}
__global__ void shift(int* values) {
  const int next = values[(blockIdx.x + 1) % 16];
  values[blockIdx.x] = next + 1;
}
__global__ void overrun(int* out) { out[threadIdx.x + 1] = 1; }
__global__ void spin(int* out) {
  for (unsigned long long i = 0; i < 1ULL << 62; ++i) {
    atomicAdd(out, 1);
  }
}
__global__ void insist(int* out) { assert(*out == 1); }

namespace {

template <class T>
T* make(std::size_t count) {
  T* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(T));
  return pointer;
}

void store_pointers(int* numbers, bool with_code) {
  int on_stack = 0;
  Node* managed = nullptr;
  cudaMallocManaged(&managed, 32 * sizeof(Node));
  link<<<1, 32>>>(make<Node>(1000), numbers, &on_stack, with_code);
  link<<<1, 32>>>(managed, numbers, &on_stack, with_code);
  pad<<<1, 1>>>(make<Padded>(1));
  // Garbage that no kernel touches.
  const int garbage[2] = {0, DIFFERS(1, 2)};
  cudaMemcpy(numbers + 32, garbage, sizeof garbage, cudaMemcpyHostToDevice);
  store<<<1, 1>>>(numbers + 32, 5);
}

void fuse_products() {
  float4 values[32];
  for (int i = 0; i < 32; ++i) {
    values[i] = {1 + (i + 1) / 77.0f, 3 + (i + 1) / 13.0f, 1, 0};
  }
  auto* const in = make<float4>(32);
  cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
  fuse<<<1, 32>>>(in, make<float2>(32));
}

// Writes one word from two streams, with `order` between them.
void use_streams(int* numbers, std::string_view order) {
  cudaStream_t first, second;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, order == "nonblocking" ? cudaStreamNonBlocking : 0);
  cudaStreamCreate(&second);
  cudaEventCreate(&event);
  cudaDeviceSynchronize();
  store<<<1, 1, 0, first>>>(numbers, 1);
  cudaEventRecord(event, first);
  if (order == "event") {
    cudaStreamWaitEvent(second, event);
  }
  if (order == "host") {
    cudaEventSynchronize(event);
  }
  if (order == "destroyed") {
    cudaStreamDestroy(first);
  }
  const bool is_default = order == "default" || order == "nonblocking" || order == "destroyed";
  store<<<1, 1, 0, is_default ? nullptr : second>>>(numbers, 2);
}

// Reads what cudaMemcpy brought from pageable memory, in a stream that does not wait for it.
void read_after_copy(std::size_t count) {
  auto* const values = make<int>(count);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMemcpy(values, std::string(4 * count, 'x').data(), 4 * count, cudaMemcpyHostToDevice);
  shift<<<1, 1, 0, stream>>>(values);
}

void race_with_a_fill(int* numbers) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMemsetAsync(numbers, 9, 8, stream);
}

// Each of these ends with status 0.
void end_badly(std::string_view how, int* numbers) {
  if (how == "quit" || how == "exec") {
    race_with_a_fill(numbers);
    _exit(how == "quit" ? 0 : execl("/proc/self/exe", "scenes", "query", nullptr));
  }
  if (how == "amid") {
    // The timer counts the process's own work, of which the kernel has far more.
    const itimerval soon{{}, {0, 200'000}};
    std::signal(SIGVTALRM, [](int) { _exit(0); });
    setitimer(ITIMER_VIRTUAL, &soon, nullptr);
    spin<<<1, 1>>>(numbers);
  }
  if (how == "orphan" && fork() == 0) {
    pause();
  }
  if (how == "fork" && fork() == 0) {
    store<<<1, 1>>>(numbers, 1);
    std::exit(0);
  }
  if (how == "full") {
    const rlimit no_room{};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &no_room);
    store<<<1, 1>>>(numbers, 1);
  }
  if (how != "orphan") {
    wait(nullptr);
  }
}

}  // namespace

int main(int argc, char** argv) {
  // Members of std::string are in the testkit too, and must not pull it in.
  const auto scene = std::string(argc > 1 ? argv[1] : "") + "";
  if (scene == "idle") {
    return 0;
  }
  if (scene == "overfill") {
    void* bytes = nullptr;
    cudaMalloc(&bytes, 400);
    cudaMemset(bytes, 0, 800);
    return 0;
  }
  if (scene == "query") {
    return cudaFree(nullptr);
  }
  if (scene == "harmless") {
    rest<<<1, 1>>>();
    return 0;
  }
  auto* const numbers = make<int>(64);
  count_up<<<1, 32>>>(numbers);
  if (scene == "greet") {
    greet<<<1, 1>>>(numbers);
    cudaDeviceSynchronize();
    for (int i = 2; i < argc; ++i) {
      std::puts(argv[i]);
    }
    return 5;
  }
  if (scene == "pointers" || scene == "code") {
    store_pointers(numbers, scene == "code");
  }
  if (scene == "point") {
    point<<<1, 1>>>(make<int*>(1), numbers);
  }
  if (scene == "slip") {
    slip<<<1, 32>>>(0, numbers + 8);
    store<<<1, 1>>>(numbers, DIFFERS(1, 2));
  }
  if (scene == "omit") {
    omit<<<1, 2>>>(make<int>(2));
  }
  if (scene == "variable") {
    miscount<<<1, 1>>>();
  }
  if (scene == "input") {
    store<<<1, 1>>>(numbers, DIFFERS(1, 2));
  }
  if (scene == "extra" && DIFFERS(false, true)) {
    store<<<1, 1>>>(numbers, 1);
  }
  if (scene == "fuse") {
    fuse_products();
  }
  if (scene == "root") {
    root<<<1, 32>>>(make<float>(32));
  }
  if (scene == "arrive") {
    arrive<<<16, 32>>>(numbers);
  }
  if (scene == "race") {
    shift<<<16, 1>>>(numbers);
  }
  if (scene == "streams") {
    use_streams(numbers, argv[2]);
  }
  if (scene == "overrun") {
    overrun<<<1, 64>>>(numbers);
  }
  if (scene == "spin") {
    spin<<<1, 1>>>(numbers);
  }
  if (scene == "assert") {
    insist<<<1, 1>>>(numbers);
  }
  if (scene == "refused" || scene == "noticed") {
    store<<<1, 2000>>>(numbers, 1);
  }
  if (scene == "noticed") {
    cudaGetLastError();
  }
  if (scene == "copy") {
    read_after_copy(std::stoul(argv[2]));
  }
  if (scene == "pool") {
    int* pooled = nullptr;
    cudaMallocAsync(&pooled, sizeof(int), nullptr);
    store<<<1, 1>>>(pooled, 1);
    cudaFree(pooled);
  }
  if (scene == "end") {
    end_badly(argv[2], numbers);
  }
  if (scene == "crash") {
    return *numbers;
  }
  if (scene == "graphics") {
    cudaGraphicsUnregisterResource(nullptr);
  }
  if (scene == "threads") {
    const auto work = [] {
      auto* const own = make<int>(1);
      for (int i = 0; i < 100; ++i) {
        store<<<1, 1, 0, cudaStreamPerThread>>>(own, i);
      }
    };
    std::thread other(work);
    work();
    other.join();
  }
  cudaDeviceSynchronize();
  return scene == "fail" ? 3 : 0;
}
