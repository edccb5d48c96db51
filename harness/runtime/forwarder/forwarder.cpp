// A libcuda.so.1 that passes each call on to the stand-in runtime. That holds the driver API too,
// so that both APIs have one device, whichever version of the runtime the program asks for.

#include <dlfcn.h>

#include <atomic>

#include "runtime/common/loaded_libraries.h"
#include "runtime/common/stop.h"
#include "runtime/common/words.h"
#include "support/error.h"
#include "support/files.h"

namespace twinptx::runtime {
namespace {

// For a program that has no runtime of its own.
[[gnu::constructor]] void load_stand_in() {
  Dl_info own{};
  if (stand_in_function("cuInit") == nullptr &&
      dladdr(reinterpret_cast<void*>(&load_stand_in), &own) != 0) {
    const auto beside = fs::path(own.dli_fname).replace_filename("libcudart.so.13");
    dlopen(beside.c_str(), RTLD_NOW | RTLD_GLOBAL);
  }
}

// A program that has opened this library by name has gone past the tracer.
void* target_of(const char* name) {
  if (void* const traced = tracer_function(name)) {
    return traced;
  }
  if (void* const function = stand_in_function(name)) {
    return function;
  }
  stop_program(Error("the emulator's libcudart.so.13 is missing, and {} was called", name));
}

[[gnu::noinline]] int forward(const char* name, std::atomic<void*>& target, TWINPTX_WORDS(Word)) {
  if (target == nullptr) {
    target = target_of(name);
  }
  return reinterpret_cast<int (*)(TWINPTX_WORDS(Word))>(target.load())(TWINPTX_WORDS());
}

}  // namespace
}  // namespace twinptx::runtime

#define TWINPTX_EXPORT(name)                                          \
  extern "C" int name(TWINPTX_WORDS(twinptx::runtime::Word)) {        \
    static constinit std::atomic<void*> target;                       \
    return twinptx::runtime::forward(#name, target, TWINPTX_WORDS()); \
  }
#define TWINPTX_EXPORT_PER_THREAD(name, suffix) TWINPTX_EXPORT(name##suffix)
#include "driver_exports.inc"
