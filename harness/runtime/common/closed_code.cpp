#include "runtime/common/closed_code.h"

#include <dlfcn.h>

#include <ranges>

#include "model/closed_libraries.h"
#include "runtime/common/host_stack.h"
#include "support/error.h"

namespace twinptx::runtime {
namespace {

constexpr const char* closed_library_hint =
    "closed libraries such as cuBLAS and cuFFT run only on a GPU";

[[noreturn]] void refuse_library(const LibraryCall& call) {
  const auto library = before(call.file, ".so");
  if (call.function.empty()) {
    throw Error("the emulator does not run the closed library {}", library)
        .hint(closed_library_hint);
  }
  throw Error("the emulator does not run {} of the closed library {}", call.function, library)
      .hint(closed_library_hint);
}

}  // namespace

void refuse_closed_caller() {
  // The outermost is the one that the program called: cuBLAS, for one, goes on into cuBLASLt.
  const auto calls = library_calls();
  for (const auto& call : std::views::reverse(calls)) {
    if (is_closed_library_name(call.file)) {
      refuse_library(call);
    }
  }
}

void refuse_closed_code(const void* address) {
  Dl_info place{};
  if (address == nullptr || dladdr(address, &place) == 0) {
    return;
  }
  if (const std::string file = fs::path(place.dli_fname).filename(); is_closed_library_name(file)) {
    refuse_library({file});
  }
}

void refuse_private_caller() {
  refuse_closed_caller();
  std::string caller = "the program";
  for (const auto& call : library_calls()) {
    if (!call.function.empty() && !call.file.starts_with("libc.so")) {
      caller = fmt::format("{} of {}", call.function, call.file);
    }
  }
  throw Error("the emulator does not support cuGetExportTable, which {} needs", caller)
      .hint(fmt::format("link with `-cudart shared`, and not with a static CUDA runtime; {}",
                        closed_library_hint));
}

bool is_called_by_compiler() {
  return std::ranges::any_of(library_calls(), [](const LibraryCall& call) {
    return is_one_of(before(call.file, "."), {"libnvrtc", "libnvJitLink", "libnvvm"});
  });
}

}  // namespace twinptx::runtime
