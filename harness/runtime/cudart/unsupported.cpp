// Every name that NVIDIA's runtime exports, so that any program loads. These definitions are weak:
// one is used only where the rest of cudart/ has none, and then it ends the program by name.

#include <cstdint>
#include <utility>

#include "runtime/cudart/exports.h"

namespace twinptx::runtime::cudart {
namespace {

// No runtime function takes a floating-point argument or more than fourteen words. In the System V
// and Arm calling conventions, passing on that many words therefore passes on any call.
using Word = std::uintptr_t;
#define TWINPTX_WORDS(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n

int with_thread_stream(void (*function)(), TWINPTX_WORDS(Word)) {
  const bool was_per_thread = std::exchange(default_is_per_thread, true);
  const int status = reinterpret_cast<int (*)(TWINPTX_WORDS(Word))>(function)(TWINPTX_WORDS());
  default_is_per_thread = was_per_thread;
  return status;
}

}  // namespace
}  // namespace twinptx::runtime::cudart

#define TWINPTX_EXPORT(name) \
  extern "C" [[gnu::weak]] void name() { twinptx::runtime::cudart::refuse_call(#name); }
// The names that `--default-stream per-thread` selects.
#define TWINPTX_EXPORT_PER_THREAD(name, suffix)                                 \
  extern "C" int name##suffix(TWINPTX_WORDS(twinptx::runtime::cudart::Word)) {  \
    return twinptx::runtime::cudart::with_thread_stream(name, TWINPTX_WORDS()); \
  }
#include "runtime_exports.inc"  // NOLINT(bugprone-reserved-identifier)
