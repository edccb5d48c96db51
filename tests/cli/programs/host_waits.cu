// Which calls make the host wait. A slow kernel runs in a blocking or a non-blocking stream; after
// the call, a quick one in another stream writes to the same word. host_waits.txt says whether a
// GPU kept the two in order. Where it did not, the emulator must find a race in quick<line of that
// file>.
#include <cstdio>

__global__ void slow(int* word) {
  for (int i = 0; i < 40; ++i) {
    __nanosleep(1000000);
  }
  *word = 1;
}

template <int Line>
__global__ void quick(int* word) {
  *word = 2;
}

namespace {

constexpr auto any = cudaMemcpyDefault;
cudaStream_t blocking, non_blocking, bystander;
int pageable[2], registered[2];
int *watched, *device, *pinned, *managed;
void* spare;
bool is_rehearsal;

template <int Line, class Prepare, class Call>
void probe(const char* name, cudaStream_t stream, Prepare prepare, Call call) {
  prepare();
  cudaDeviceSynchronize();
  slow<<<1, 1, 0, stream>>>(watched);
  const int status = call(stream);
  quick<Line><<<1, 1, 0, bystander>>>(watched);
  cudaDeviceSynchronize();
  int last = 0;
  cudaMemcpy(&last, watched, sizeof last, any);
  if (!is_rehearsal) {
    std::printf("%s = %d, beside a %sblocking stream: %s\n", name, status,
                stream == blocking ? "" : "non-", last == 2 ? "waits" : "returns");
  }
}

#define PROBE_ON(stream, name, prepare, call) \
  probe<__COUNTER__ - first>(                 \
      name, stream, [] { prepare; }, []([[maybe_unused]] auto s) { return call; })
#define PROBE_BOTH(...) (PROBE_ON(blocking, __VA_ARGS__), PROBE_ON(non_blocking, __VA_ARGS__))
#define PROBE(call) PROBE_BOTH(#call, , call)
#define PROBE_AFTER(prepare, call) PROBE_BOTH(#prepare "; " #call, prepare, call)

void probe_all() {
  constexpr int first = __COUNTER__;
  PROBE(cudaMemcpy(device, pageable, 4, any));
  PROBE(cudaMemcpy(device, pinned, 4, any));
  PROBE(cudaMemcpy(pageable, device, 4, any));
  PROBE(cudaMemcpy(device, device + 1, 4, any));
  PROBE(cudaMemcpy(pageable, pageable + 1, 4, any));
  PROBE(cudaMemcpy(managed, device, 4, any));
  PROBE(cudaMemcpy(device, managed, 4, any));
  PROBE(cudaMemcpy(managed, managed + 1, 4, any));
  PROBE(cudaMemcpy(device, pageable, 0, any));
  PROBE(cudaMemcpyPeer(device, 0, device + 1, 0, 4));
  PROBE(cudaMemcpyAsync(device, pageable, 4, any, s));
  PROBE(cudaMemcpyAsync(pageable, device, 4, any, s));
  PROBE(cudaMemcpyAsync(pinned, device, 4, any, s));
  PROBE(cudaMemcpyAsync(pinned, pinned + 1, 4, any, s));
  PROBE(cudaMemcpyAsync(pinned, pageable, 4, any, s));
  PROBE(cudaMemcpyAsync(pageable, pinned, 4, any, s));
  PROBE(cudaMemcpyAsync(managed, pinned, 4, any, s));
  PROBE(cudaMemcpyAsync(managed, pageable, 4, any, s));
  PROBE(cudaMemcpyAsync(pinned, managed, 4, any, s));
  PROBE(cudaMemcpyAsync(pageable, managed, 4, any, s));
  PROBE(cudaMemset(device, 0, 4));
  PROBE(cudaMemset(pinned, 0, 4));
  PROBE(cudaMemset(managed, 0, 4));
  PROBE(cudaMemsetAsync(pinned, 0, 4, s));
  PROBE(cudaMalloc(&spare, 4));
  PROBE(cudaMallocHost(&spare, 4));
  PROBE(cudaFree(nullptr));
  PROBE_AFTER(cudaMalloc(&spare, 4), cudaFree(spare));
  PROBE_AFTER(cudaMallocManaged(&spare, 4), cudaFree(spare));
  PROBE_AFTER(cudaMallocAsync(&spare, 4, nullptr), cudaFree(spare));
  PROBE_AFTER(cudaMallocAsync(&spare, 4, nullptr), cudaFreeAsync(spare, s));
  PROBE_AFTER(cudaMalloc(&spare, 4), cudaFreeAsync(spare, s));
  PROBE_AFTER(cudaMallocHost(&spare, 4), cudaFreeHost(spare));
  PROBE_AFTER(cudaHostRegister(registered, 8, 0), cudaHostUnregister(registered));
  PROBE(cudaStreamSynchronize(nullptr));
  PROBE(cudaStreamSynchronize(cudaStreamPerThread));
  PROBE(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
}

}  // namespace

int main() {
  cudaStreamCreate(&blocking);
  cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&bystander, cudaStreamNonBlocking);
  cudaMalloc(&watched, 4);
  cudaMalloc(&device, 8);
  cudaMemset(device, 0, 8);
  cudaMallocHost(&pinned, 8);
  cudaMallocManaged(&managed, 8);
  // The first use of a kernel or a call loads code, which may wait.
  for (const bool rehearses : {true, false}) {
    is_rehearsal = rehearses;
    probe_all();
  }
}
