// Four threads of the host launch kernels, in an order that differs between the builds. The first
// argument says what they share, and with a second one the builds compute different values.
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#ifdef __clang__
#define DIFFERS(nvcc, clang) (clang)
#else
#define DIFFERS(nvcc, clang) (nvcc)
#endif

__global__ void add(int* sum, const int* amount, bool slips) {
  *sum += *amount + (slips ? DIFFERS(0, 1) : 0);
}

namespace {

constexpr int thread_count = 4;

int* make(int value) {
  int* pointer = nullptr;
  cudaMalloc(&pointer, thread_count * sizeof(int));
  cudaMemset(pointer, value, thread_count * sizeof(int));
  return pointer;
}

// Calls work(thread, turn) on each thread in turn.
template <class Work>
void take_turns(Work work) {
  std::mutex mutex;
  std::condition_variable next;
  int turn = 0;
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back([&, thread] {
      std::unique_lock lock(mutex);
      next.wait(lock, [&] { return turn == DIFFERS(thread, thread_count - 1 - thread); });
      work(thread, turn++);
      next.notify_all();
    });
  }
  for (auto& thread : threads) {
    thread.join();
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scene = argv[1];
  auto* const shared = make(0);
  if (scene == "killed") {
    const auto* const amount = make(1);
    for (int i = 0; i < DIFFERS(3, 5); ++i) {
      add<<<1, 1>>>(shared, amount, false);
    }
    std::raise(SIGKILL);
  }
  take_turns([&](int thread, int turn) {
    // With a queue, the work follows the turn and not the thread.
    const int task = scene == "queue" ? turn : thread;
    auto* sum = shared;
    if (scene == "nothing" || scene == "queue") {
      sum = make(0);
    } else if (scene == "page") {
      sum += task;
    }
    const auto* const amount = make(task + 1);
    add<<<1, 1>>>(sum, amount, false);
    add<<<1, 1>>>(sum, amount, argc > 2 && task == 2);
  });
  return cudaDeviceSynchronize();
}
