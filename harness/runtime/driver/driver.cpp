// A libcuda.so.1 that ends the program by name. Whatever reaches for the driver, such as cuBLAS or
// a statically linked runtime, has gone past the emulator, and must not fail quietly.

#include "runtime/common/host_stack.h"
#include "runtime/common/stop.h"
#include "support/error.h"

namespace twinptx::runtime::driver {
namespace {

[[noreturn]] void refuse_call(const char* name) {
  const auto library_function = guarded(calling_library_function);
  if (!library_function.empty()) {
    stop_program(
        Error("the emulator cannot run {}, whose library needs the CUDA driver", library_function)
            .hint("closed libraries such as cuBLAS and cuFFT run only on a GPU"));
  }
  stop_program(Error("the emulator does not support the driver API, and {} was called", name)
                   .hint("if a static CUDA runtime made this call, link with `-cudart shared`"));
}

}  // namespace
}  // namespace twinptx::runtime::driver

#define TWINPTX_EXPORT(name) \
  extern "C" void name() { twinptx::runtime::driver::refuse_call(#name); }
#include "driver_exports.inc"
