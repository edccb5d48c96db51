// A libcuda.so.1 that ends the program by name. Whatever reaches for the driver, such as cuBLAS or
// a statically linked runtime, has gone past the emulator, and must not fail quietly.

#include "runtime/guest.h"

namespace twinptx::cudart {
namespace {

[[noreturn]] void refuse_driver_call(const char* name) {
  const auto entry = guarded(calling_library_function);
  if (!entry.empty()) {
    stop_program(Error("the emulator cannot run {}, whose library needs the CUDA driver", entry)
                     .hint("closed libraries such as cuBLAS and cuFFT run only on a GPU"));
  }
  stop_program(Error("the emulator does not support the driver API, and {} was called", name)
                   .hint("if a static CUDA runtime made this call, link with `-cudart shared`"));
}

}  // namespace
}  // namespace twinptx::cudart

#define TWINPTX_EXPORT(name) \
  extern "C" void name() { twinptx::cudart::refuse_driver_call(#name); }
#include "driver_exports.inc"
