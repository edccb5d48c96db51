#include "model/findings/calls.h"

#include <fmt/format.h>

namespace twinptx::findings {

Sentences describe(const OutlinedCall& call) {
  auto message = fmt::format("`{}` is called, not inlined", call.function);
  if (call.is_external) {
    return {.message = message,
            .hint = "define it in a header, so that the compiler can inline it"};
  }
  return {
      .message = message,
      .hint = "mark it __forceinline__; with clang, -fgpu-inline-threshold also raises the limit"};
}

Sentences describe(const IndirectCall& /*call*/) {
  return {.message = "a function is called through a pointer",
          .hint = "make the callee a template parameter, or switch over the known ones"};
}

Sentences describe(const LibraryCall& call) {
  return {.message = call.library + " brings a call into the library"};
}

}  // namespace twinptx::findings
