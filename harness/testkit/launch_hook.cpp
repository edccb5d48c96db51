// An object file of its own: a program that only launches kernels links nothing else of the
// testkit.

#include "testkit/launch_hook.h"

#include <dlfcn.h>

#include <atomic>

namespace twinptx {
namespace {

thread_local LaunchObserver* launch_observer = nullptr;
std::atomic<std::uint64_t> launches{0};

template <class... Arguments>
cudaError_t pass_on(void* real, const void* kernel, cudaStream_t stream, Arguments... arguments) {
  if (real == nullptr) {
    return cudaErrorSharedObjectSymbolNotFound;
  }
  ++launches;
  if (launch_observer != nullptr) {
    launch_observer->before_launch(kernel, stream);
  }
  const auto status = reinterpret_cast<cudaError_t (*)(Arguments...)>(real)(arguments...);
  if (launch_observer != nullptr) {
    launch_observer->after_launch(stream);
  }
  return status;
}

}  // namespace

void observe_launches(LaunchObserver* observer) { launch_observer = observer; }

std::uint64_t launch_count() { return launches; }

}  // namespace twinptx

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
#define TWINPTX_HOOK(name)                                                                         \
  extern "C" cudaError_t name(const void* kernel, dim3 grid, dim3 block, void** arguments,         \
                              size_t shared, cudaStream_t stream) {                                \
    static void* const real = dlsym(RTLD_NEXT, #name);                                             \
    return twinptx::pass_on(real, kernel, stream, kernel, grid, block, arguments, shared, stream); \
  }

// nvcc 13 turns <<<>>> into the second; nvcc 12 and clang into the first.
TWINPTX_HOOK(cudaLaunchKernel)
TWINPTX_HOOK(__cudaLaunchKernel)
TWINPTX_HOOK(cudaLaunchCooperativeKernel)
// Under --default-stream per-thread.
TWINPTX_HOOK(cudaLaunchKernel_ptsz)
TWINPTX_HOOK(__cudaLaunchKernel_ptsz)
TWINPTX_HOOK(cudaLaunchCooperativeKernel_ptsz)

#define TWINPTX_HOOK_EX(name)                                                                   \
  extern "C" cudaError_t name(const cudaLaunchConfig_t* config, const void* kernel,             \
                              void** arguments) {                                               \
    static void* const real = dlsym(RTLD_NEXT, #name);                                          \
    return twinptx::pass_on(real, kernel, config == nullptr ? nullptr : config->stream, config, \
                            kernel, arguments);                                                 \
  }

TWINPTX_HOOK_EX(cudaLaunchKernelExC)
TWINPTX_HOOK_EX(cudaLaunchKernelExC_ptsz)

// A graph counts as one launch, of which the observer is not told.
#define TWINPTX_HOOK_GRAPH(name)                                                        \
  extern "C" cudaError_t name(cudaGraphExec_t graph, cudaStream_t stream) {             \
    static auto* const real =                                                           \
        reinterpret_cast<decltype(&cudaGraphLaunch)>(dlsym(RTLD_NEXT, #name));          \
    ++twinptx::launches;                                                                \
    return real == nullptr ? cudaErrorSharedObjectSymbolNotFound : real(graph, stream); \
  }

TWINPTX_HOOK_GRAPH(cudaGraphLaunch)
TWINPTX_HOOK_GRAPH(cudaGraphLaunch_ptsz)
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
