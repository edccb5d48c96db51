// Every name that NVIDIA's runtime and driver export, so that any program loads. These definitions
// are weak: one is used only where cudart/ and driver/ have none, and ends the program by name.

#include <utility>

#include "runtime/common/words.h"
#include "runtime/cudart/exports.h"

namespace twinptx::runtime::cudart {
namespace {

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
  extern "C" int name##suffix(TWINPTX_WORDS(twinptx::runtime::Word)) {          \
    return twinptx::runtime::cudart::with_thread_stream(name, TWINPTX_WORDS()); \
  }
#include "driver_exports.inc"
#include "runtime_exports.inc"  // NOLINT(bugprone-reserved-identifier)
