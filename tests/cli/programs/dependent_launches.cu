// Which launches overlap. In each scene one kernel writes some words and another reads them, and
// the earlier of the two is slow. dependent_launches.txt says whether a GPU ever ran the two
// accesses out of order. The emulator must find a race in step<line of that file, ...> for each
// scene that is called racy, and in no other.
//
//   nvcc -arch=sm_90 dependent_launches.cu && ./a.out 10 >dependent_launches.txt
#include <cstdio>
#include <cstdlib>

constexpr int threads = 64;

struct Memory {
  int data[threads];
  int seen[threads];
  int flag;
};

enum Act {
  trigger,
  trigger_in_thread_0,
  trigger_in_warp_0,
  wait,
  wait_in_warp_0,
  idle,
  idle_in_warp_1,
  load,
  store,
  fence,
  barrier,
  open_mbarrier,
  pass_mbarrier,
  set_flag,
  await_flag,
};

__device__ __forceinline__ void perform(Act act, Memory* memory, unsigned mbarrier) {
  const unsigned thread = threadIdx.x;
  const bool in_warp_0 = thread < 32;
  if (act == trigger || (act == trigger_in_thread_0 && thread == 0) ||
      (act == trigger_in_warp_0 && in_warp_0)) {
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
  } else if (act == wait || (act == wait_in_warp_0 && in_warp_0)) {
    asm volatile("griddepcontrol.wait;" ::: "memory");
  } else if (act == idle || (act == idle_in_warp_1 && !in_warp_0)) {
    asm volatile("nanosleep.u32 1000000; nanosleep.u32 1000000;" ::: "memory");
  } else if (act == load) {
    memory->seen[thread] = memory->data[thread];
  } else if (act == store) {
    memory->data[thread] = 1;
  } else if (act == fence) {
    __threadfence();
  } else if (act == barrier) {
    __syncthreads();
  } else if (act == open_mbarrier) {
    if (thread == 0) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(mbarrier) : "memory");
    }
    __syncthreads();
  } else if (act == pass_mbarrier) {
    if (thread == 0) {
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(mbarrier) : "memory");
    }
    for (int done = 0, turn = 0; done == 0 && turn < 1000000; ++turn) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.s32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(mbarrier)
          : "memory");
    }
  } else if (act == set_flag && thread == 0) {
    atomicExch(&memory->flag, 1);
  } else if (act == await_flag) {
    for (int turn = 0; turn < 1000000 && atomicAdd(&memory->flag, 0) == 0; ++turn) {
    }
  }
}

template <int Line, Act... acts>
__global__ void step(Memory* memory) {
  __shared__ unsigned long long mbarrier;
  (perform(acts, memory, static_cast<unsigned>(__cvta_generic_to_shared(&mbarrier))), ...);
}

namespace {

Memory* memory;
int* spare;
cudaStream_t first, second;
cudaEvent_t event;
int repeats = 1;

cudaLaunchAttribute plain() { return {cudaLaunchAttributeIgnore}; }

cudaLaunchAttribute dependent(int is_allowed = 1) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = is_allowed;
  return attribute;
}

cudaLaunchAttribute at_trigger(int at_block_start = 0) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticEvent};
  attribute.val.programmaticEvent = {event, 0, at_block_start};
  return attribute;
}

cudaLaunchAttribute at_start() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeLaunchCompletionEvent};
  attribute.val.launchCompletionEvent = {event, 0};
  return attribute;
}

void launch(void (*kernel)(Memory*), cudaLaunchAttribute attribute, cudaStream_t stream) {
  const cudaLaunchConfig_t config{1, threads, 0, stream, &attribute, 1};
  if (const auto error = cudaLaunchKernelEx(&config, kernel, memory)) {
    printf("%s\n", cudaGetErrorName(error));
  }
}

template <int Line>
struct Scene {
  template <Act... acts>
  static void run(cudaLaunchAttribute attribute = plain(), cudaStream_t stream = first) {
    launch(step<Line, acts...>, attribute, stream);
  }

  // In the other stream, behind the event.
  template <Act... acts>
  static void follow(cudaLaunchAttribute attribute = plain()) {
    cudaStreamWaitEvent(second, event);
    run<acts...>(attribute, second);
  }
};

void run_as_graph(void (*submit)()) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  submit();
  cudaStreamEndCapture(first, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaGraphLaunch(ready, first);
  cudaStreamSynchronize(first);
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
}

void join_streams() {
  cudaEventRecord(event, second);
  cudaStreamWaitEvent(first, event);
}

void play(const char* name, int in_order, void (*submit)()) {
  int wrong = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    cudaMemset(memory, 0, sizeof(Memory));
    cudaDeviceSynchronize();
    submit();
    cudaDeviceSynchronize();
    Memory result;
    cudaMemcpy(&result, memory, sizeof result, cudaMemcpyDeviceToHost);
    wrong += result.seen[0] != in_order || result.seen[threads - 1] != in_order;
  }
  printf("%s: %s\n", name, wrong > 0 ? "out of order" : "in order");
}

}  // namespace

// `in_order` is what the load gives if nothing overlaps.
#define SCENE(name, in_order, ...)    \
  play(name, in_order, [] {           \
    using S = Scene<__COUNTER__ + 1>; \
    __VA_ARGS__;                      \
  })

int main(int count, char** arguments) {
  repeats = count > 1 ? atoi(arguments[1]) : 1;
  cudaMalloc(&memory, sizeof(Memory));
  cudaMalloc(&spare, 8);
  cudaMemset(spare, 0, 8);
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);

  // clang-format off
  SCENE("correct, a load behind the wait", 1, S::run<trigger, idle, store>(); S::run<wait, load>(dependent()));
  SCENE("racy, a load before the wait", 1, S::run<trigger, idle, store>(); S::run<load, wait>(dependent()));
  SCENE("racy, no wait", 1, S::run<trigger, idle, store>(); S::run<load>(dependent()));
  SCENE("racy, no wait and no trigger", 1, S::run<idle, store>(); S::run<load>(dependent()));
  SCENE("correct, no attribute", 1, S::run<trigger, idle, store>(); S::run<load>());
  SCENE("correct, an attribute of 0", 1, S::run<trigger, idle, store>(); S::run<load>(dependent(0)));
  SCENE("racy, the legacy stream", 1, S::run<trigger, idle, store>(plain(), 0); S::run<load>(dependent(), 0));
  SCENE("racy, a store before the wait", 0, S::run<trigger, idle, load>(); S::run<store, wait>(dependent()));
  SCENE("correct, a store to what was read before the trigger", 0, S::run<idle, load, barrier, trigger, idle>(); S::run<store>(dependent()));
  SCENE("correct, a store to what was read with no trigger", 0, S::run<idle, load>(); S::run<store>(dependent()));
  SCENE("racy, no fence before the trigger", 1, S::run<idle, store, barrier, trigger, idle>(); S::run<load>(dependent()));
  SCENE("correct, a fence before the trigger", 1, S::run<idle, store, fence, barrier, trigger, idle>(); S::run<load>(dependent()));
  SCENE("racy, one warp triggers for both", 1, S::run<trigger_in_warp_0, idle_in_warp_1, store, fence>(); S::run<load>(dependent()));
  SCENE("racy, one thread triggers for all", 1, S::run<trigger_in_thread_0, idle, store, fence>(); S::run<load>(dependent()));
  SCENE("racy, each warp fences and triggers", 1, S::run<idle_in_warp_1, store, fence, trigger, idle>(); S::run<load>(dependent()));
  SCENE("correct, a flag for a wait", 1, S::run<trigger, idle, store, fence, barrier, set_flag>(); S::run<await_flag, fence, load>(dependent()));
  SCENE("racy, another warp waits", 1, S::run<trigger, idle, store>(); S::run<wait_in_warp_0, load>(dependent()));
  SCENE("correct, a barrier behind its wait", 1, S::run<trigger, idle, store>(); S::run<wait_in_warp_0, barrier, load>(dependent()));
  SCENE("correct, an mbarrier behind its wait", 1, S::run<trigger, idle, store>(); S::run<open_mbarrier, wait_in_warp_0, pass_mbarrier, load>(dependent()));
  SCENE("racy, an mbarrier before its wait", 1, S::run<trigger, idle, store>(); S::run<open_mbarrier, pass_mbarrier, wait_in_warp_0, load>(dependent()));

  SCENE("correct, the second waits and then triggers", 1, S::run<trigger, idle, store>(); S::run<wait, trigger, idle>(dependent()); S::run<load>(dependent()));
  SCENE("racy, the second triggers and then waits", 1, S::run<trigger, idle, store>(); S::run<trigger, wait>(dependent()); S::run<load, wait>(dependent()));
  SCENE("correct, and the third waits", 1, S::run<trigger, idle, store>(); S::run<trigger, wait>(dependent()); S::run<wait, load>(dependent()));
  SCENE("racy, neither waits", 1, S::run<trigger, idle, store>(); S::run<fence>(dependent()); S::run<load>(dependent()));
  SCENE("correct, only the third waits", 1, S::run<trigger, idle, store>(); S::run<trigger>(dependent()); S::run<wait, load>(dependent()));
  SCENE("correct, the third has no attribute", 1, S::run<trigger, idle, store>(); S::run<trigger>(dependent()); S::run<load>());
  SCENE("correct, the second has no attribute", 1, S::run<trigger, idle, store>(); S::run<trigger>(); S::run<load>(dependent()));

  SCENE("correct, a copy between", 1, S::run<trigger, idle, store>(); cudaMemcpyAsync(spare, spare + 1, 4, cudaMemcpyDefault, first); S::run<load>(dependent()));
  SCENE("correct, a memset between", 1, S::run<trigger, idle, store>(); cudaMemsetAsync(spare, 0, 4, first); S::run<load>(dependent()));
  SCENE("racy, a record between", 1, S::run<trigger, idle, store>(); cudaEventRecord(event, first); S::run<load>(dependent()));
  SCENE("racy, a wait for another stream between", 1, S::run<fence>(plain(), second); S::run<trigger, idle, store>(); join_streams(); S::run<load>(dependent()));
  SCENE("correct, a plain event", 1, S::run<trigger, idle, store>(); cudaEventRecord(event, first); S::follow<load>(dependent()));

  SCENE("racy, a programmatic event", 1, S::run<trigger, idle, store>(at_trigger()); S::follow<load>());
  SCENE("correct, a programmatic event and a wait", 1, S::run<trigger, idle, store>(at_trigger()); S::follow<wait, load>());
  SCENE("racy, an event at the start of blocks", 0, S::run<idle, load>(at_trigger(1)); S::follow<store>());
  SCENE("correct, an event at the start of blocks and a wait", 0, S::run<idle, load>(at_trigger(1)); S::follow<wait, store>());
  SCENE("racy, a launch completion event and a wait", 1, S::run<idle, store>(at_start()); S::follow<wait, load>());
  SCENE("correct, a launch completion event for the kernel before", 1, S::run<idle, store>(); S::run<idle>(at_start()); S::follow<load>());
  SCENE("racy, a copy behind a programmatic event", 1, S::run<trigger, idle, store>(at_trigger()); cudaStreamWaitEvent(second, event); cudaMemcpyAsync(memory->seen, memory->data, sizeof memory->data, cudaMemcpyDefault, second));

  SCENE("racy, one warp of the second waits and both trigger", 1, S::run<trigger, idle, store>(); S::run<wait_in_warp_0, trigger>(dependent()); S::run<load>(dependent()));
  SCENE("correct, one warp of the second waits and none triggers", 1, S::run<trigger, idle, store>(); S::run<wait_in_warp_0>(dependent()); S::run<load>(dependent()));
  SCENE("correct, the second just exits and the third waits", 1, S::run<trigger, idle, store>(); S::run<fence>(dependent()); S::run<wait, load>(dependent()));
  SCENE("correct, the legacy stream and then another", 1, S::run<trigger, idle, store>(plain(), 0); S::run<load>(dependent()));
  SCENE("racy, a free between", 1, void* p; cudaMallocAsync(&p, 256, first); S::run<trigger, idle, store>(); cudaFreeAsync(p, first); S::run<load>(dependent()));
  SCENE("correct, a timed record between", 1, cudaEvent_t t; cudaEventCreate(&t); S::run<trigger, idle, store>(); cudaEventRecord(t, first); S::run<load>(dependent()));
  SCENE("racy, the host waits for a launch completion event", 1, S::run<trigger, idle, store>(at_start()); cudaEventSynchronize(event); S::run<load>(plain(), second));
  SCENE("racy, two launches behind a launch completion event", 1, S::run<idle, store>(at_start()); S::follow<fence>(); S::run<load>(plain(), second));

  SCENE("correct, a graph with a wait", 1, run_as_graph([] { S::run<trigger, idle, store>(); S::run<wait, load>(dependent()); }));
  SCENE("racy, a graph with none", 1, run_as_graph([] { S::run<trigger, idle, store>(); S::run<load>(dependent()); }));
  SCENE("correct, a graph in which only the third waits", 1, run_as_graph([] { S::run<trigger, idle, store>(); S::run<trigger>(dependent()); S::run<wait, load>(dependent()); }));
  SCENE("correct, a graph whose third has no attribute", 1, run_as_graph([] { S::run<trigger, idle, store>(); S::run<trigger>(dependent()); S::run<load>(); }));
  SCENE("correct, a graph with a memset between", 1, run_as_graph([] { S::run<trigger, idle, store>(); cudaMemsetAsync(spare, 0, 4, first); S::run<load>(dependent()); }));
  SCENE("racy, a graph with a plain event", 1, run_as_graph([] { S::run<trigger, idle, store>(); cudaEventRecord(event, first); S::follow<load>(dependent()); join_streams(); }));
  SCENE("racy, a graph with a programmatic event", 1, run_as_graph([] { S::run<trigger, idle, store>(at_trigger()); S::follow<load>(); join_streams(); }));
  SCENE("correct, a graph with a programmatic event and a wait", 1, run_as_graph([] { S::run<trigger, idle, store>(at_trigger()); S::follow<wait, load>(); join_streams(); }));
  SCENE("racy, a graph with a launch completion event", 1, run_as_graph([] { S::run<idle, store>(at_start()); S::follow<wait, load>(); join_streams(); }));
  SCENE("correct, a kernel before a graph", 1, S::run<trigger, idle, store>(); run_as_graph([] { S::run<load>(dependent()); }));
  // clang-format on
}
