// On a GPU, whatever changes during a launch counts as the kernel's work. So one thread's copies
// and fills wait while another's launch is being recorded.

#include "runtime/common/words.h"
#include "runtime/tracer/next_runtime.h"
#include "runtime/tracer/tracer.h"

namespace twinptx::runtime::tracer {
namespace {

template <class... Arguments>
cudaError_t between_launches(void* function, Arguments... arguments) {
  std::unique_lock lock(the_tracer().mutex, std::defer_lock);
  if (the_tracer().is_on_gpu()) {
    lock.lock();
  }
  return reinterpret_cast<cudaError_t (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TWINPTX_LIST(...) __VA_ARGS__
#define TWINPTX_PASS_ON(name, parameters, arguments)                          \
  extern "C" cudaError_t name(TWINPTX_LIST parameters) {                      \
    return between_launches(runtime_function(#name), TWINPTX_LIST arguments); \
  }
// With the forms that take a stream, and those of `--default-stream per-thread`.
#define TWINPTX_TRANSFER(name, parameters, arguments)                               \
  TWINPTX_PASS_ON(name, parameters, arguments)                                      \
  TWINPTX_PASS_ON(name##_ptds, parameters, arguments)                               \
  TWINPTX_PASS_ON(name##Async, (TWINPTX_LIST parameters, cudaStream_t stream),      \
                  (TWINPTX_LIST arguments, stream))                                 \
  TWINPTX_PASS_ON(name##Async_ptsz, (TWINPTX_LIST parameters, cudaStream_t stream), \
                  (TWINPTX_LIST arguments, stream))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
TWINPTX_TRANSFER(cudaMemcpy,
    (void* to, const void* from, size_t bytes, cudaMemcpyKind kind), (to, from, bytes, kind))
TWINPTX_TRANSFER(cudaMemcpy2D,
    (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
     cudaMemcpyKind kind),
    (to, to_pitch, from, from_pitch, width, height, kind))
TWINPTX_TRANSFER(cudaMemcpy3D, (const cudaMemcpy3DParms* copy), (copy))
TWINPTX_TRANSFER(cudaMemcpyToSymbol,
    (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind),
    (symbol, from, bytes, offset, kind))
TWINPTX_TRANSFER(cudaMemcpyFromSymbol,
    (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
    (to, symbol, bytes, offset, kind))
TWINPTX_TRANSFER(cudaMemset, (void* to, int value, size_t bytes), (to, value, bytes))
TWINPTX_TRANSFER(cudaMemset2D,
    (void* to, size_t pitch, int value, size_t width, size_t height),
    (to, pitch, value, width, height))
TWINPTX_TRANSFER(cudaMemset3D, (cudaPitchedPtr to, int value, cudaExtent size), (to, value, size))
// clang-format on

// Under a name of its own, which cuda.h neither declares nor renames.
#define TWINPTX_DRIVER_PASS_ON(name)                                         \
  extern "C" cudaError_t twinptx_##name(TWINPTX_WORDS(Word)) __asm__(#name); \
  cudaError_t twinptx_##name(TWINPTX_WORDS(Word)) {                          \
    return between_launches(driver_function(#name), TWINPTX_WORDS());        \
  }
#define TWINPTX_DRIVER_TRANSFER(stem, form, stream_form)  \
  TWINPTX_DRIVER_PASS_ON(cuMem##stem##form)               \
  TWINPTX_DRIVER_PASS_ON(cuMem##stem##form##_ptds)        \
  TWINPTX_DRIVER_PASS_ON(cuMem##stem##Async##stream_form) \
  TWINPTX_DRIVER_PASS_ON(cuMem##stem##Async##stream_form##_ptsz)
TWINPTX_DRIVER_TRANSFER(cpy, , )
TWINPTX_DRIVER_TRANSFER(cpyHtoD, _v2, _v2)
TWINPTX_DRIVER_TRANSFER(cpyDtoH, _v2, _v2)
TWINPTX_DRIVER_TRANSFER(cpyDtoD, _v2, _v2)
TWINPTX_DRIVER_TRANSFER(cpy2D, _v2, _v2)
TWINPTX_DRIVER_TRANSFER(cpy3D, _v2, _v2)
TWINPTX_DRIVER_TRANSFER(setD8, _v2, )
TWINPTX_DRIVER_TRANSFER(setD16, _v2, )
TWINPTX_DRIVER_TRANSFER(setD32, _v2, )
TWINPTX_DRIVER_TRANSFER(setD2D8, _v2, )
TWINPTX_DRIVER_TRANSFER(setD2D16, _v2, )
TWINPTX_DRIVER_TRANSFER(setD2D32, _v2, )

}  // namespace twinptx::runtime::tracer
