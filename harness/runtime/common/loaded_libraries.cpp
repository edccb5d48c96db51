#include "runtime/common/loaded_libraries.h"

#include <dlfcn.h>

namespace twinptx::runtime {
namespace {

void* function_in(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle == nullptr ? nullptr : dlsym(handle, name);
}

}  // namespace

void* stand_in_function(const char* name) {
  for (const auto* const library : {"libcudart.so.12", "libcudart.so.13"}) {
    if (function_in(library, "twinptx_emulator_hooks") != nullptr) {
      return function_in(library, name);
    }
  }
  return nullptr;
}

void* tracer_function(const char* name) { return function_in("libtwinptx_tracer.so", name); }

}  // namespace twinptx::runtime
