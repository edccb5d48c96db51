// Work that waits for the thread which submitted it. host_and_device_wait.txt is what an H200
// printed under CUDA 13.0.
#include <atomic>
#include <cstdio>
#include <thread>

#define SHOW(call) printf("%s: %d\n", #call, static_cast<int>(call))

__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }

// Answers each of the host's signals in turn.
__global__ void answer(volatile int* signal, volatile int* reply, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    while (*signal < round) {
    }
    *reply = round;
    __threadfence_system();
  }
}

namespace {

std::atomic<bool> is_open;
cudaStream_t held, other;
int* numbers;

void await_opening(void* = nullptr) {
  while (!is_open) {
    std::this_thread::yield();
  }
}

void hold(cudaStream_t stream) {
  is_open = false;
  cudaLaunchHostFunc(stream, await_opening, nullptr);
}

int number(int index) {
  int value = 0;
  cudaMemcpyAsync(&value, numbers + index, sizeof value, cudaMemcpyDeviceToHost, other);
  cudaStreamSynchronize(other);
  return value;
}

void only_later_work_of_the_stream_waits() {
  cudaEvent_t before, after;
  cudaEventCreate(&before);
  cudaEventCreate(&after);
  cudaEventRecord(before, held);
  hold(held);
  int pageable = 4;
  cudaMemcpyAsync(numbers, &pageable, sizeof pageable, cudaMemcpyHostToDevice, held);
  pageable = 9;
  append_digit<<<1, 1, 0, held>>>(numbers, 2);
  cudaEventRecord(after, held);
  append_digit<<<1, 1, 0, other>>>(numbers + 1, 7);
  float time = 0;
  SHOW(number(1));
  SHOW(cudaStreamQuery(held));
  SHOW(cudaStreamQuery(nullptr));
  SHOW(cudaEventQuery(before));
  SHOW(cudaEventQuery(after));
  SHOW(cudaGetLastError());
  SHOW(cudaEventElapsedTime(&time, before, after));
  SHOW(cudaGetLastError());
  is_open = true;
  SHOW(cudaEventSynchronize(after));
  SHOW(number(0));
}

void order_outlives_its_handles() {
  cudaStream_t brief;
  cudaEvent_t event;
  cudaStreamCreate(&brief);
  cudaEventCreate(&event);
  is_open = false;
  cudaStreamAddCallback(
      brief, [](cudaStream_t, cudaError_t, void*) { await_opening(); }, nullptr, 0);
  append_digit<<<1, 1, 0, brief>>>(numbers + 2, 1);
  cudaEventRecord(event, brief);
  cudaStreamWaitEvent(held, event);
  append_digit<<<1, 1, 0, held>>>(numbers + 2, 2);
  cudaEventRecord(event, other);
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaEventDestroy(event));
  SHOW(cudaStreamDestroy(brief));
  append_digit<<<1, 1>>>(numbers + 2, 3);
  is_open = true;
  SHOW(cudaDeviceSynchronize());
  SHOW(number(2));
}

void free_waits_for_another_thread() {
  int* scratch;
  cudaMalloc(&scratch, sizeof(int));
  hold(held);
  cudaMemsetAsync(scratch, 0, sizeof(int), held);
  append_digit<<<1, 1, 0, held>>>(scratch, 5);
  cudaMemcpyAsync(numbers + 3, scratch, sizeof(int), cudaMemcpyDeviceToDevice, held);
  std::thread opener([] { is_open = true; });
  SHOW(cudaFree(scratch));
  opener.join();
  SHOW(number(3));
}

void kernel_waits_for_the_host() {
  volatile int* flags;
  cudaHostAlloc(const_cast<int**>(&flags), 2 * sizeof(int), cudaHostAllocMapped);
  flags[0] = flags[1] = 0;
  answer<<<1, 1, 0, held>>>(flags, flags + 1, 3);
  append_digit<<<1, 1, 0, held>>>(numbers + 4, 6);
  SHOW(cudaStreamQuery(held));
  flags[0] = 1;
  while (flags[1] < 1) {
  }
  cudaLaunchHostFunc(
      other, [](void* flag) { *static_cast<volatile int*>(flag) = 3; }, const_cast<int*>(flags));
  SHOW(cudaStreamSynchronize(held));
  SHOW(flags[1]);
  SHOW(number(4));
}

void host_function_may_not_use_the_device() {
  cudaLaunchHostFunc(held, [](void*) { SHOW(cudaStreamSynchronize(held)); }, nullptr);
  cudaStreamSynchronize(held);
}

}  // namespace

int main() {
  // A GPU loads a kernel when it is first used, and may wait for all streams to do so.
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, append_digit);
  cudaFuncGetAttributes(&attributes, answer);
  cudaStreamCreate(&held);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaMalloc(&numbers, 5 * sizeof(int));
  cudaMemset(numbers, 0, 5 * sizeof(int));
  cudaDeviceSynchronize();
  only_later_work_of_the_stream_waits();
  order_outlives_its_handles();
  free_waits_for_another_thread();
  kernel_waits_for_the_host();
  host_function_may_not_use_the_device();
}
