#include "runtime/common/host_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <array>
#include <span>

#include "runtime/common/address.h"

namespace twinptx::runtime {
namespace {

struct Frame {
  HostFrame place;
  const char* function = nullptr;  // if it is exported
  bool is_program = false;         // in the executable, and not in a shared library
  bool is_ours = false;
};

std::optional<Frame> frame_at(void* return_address) {
  static const auto* const program = new std::string(real_path("/proc/self/exe"));
  Dl_info symbol{};
  link_map* file = nullptr;
  if (dladdr1(return_address, &symbol, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) == 0) {
    return std::nullopt;
  }
  const std::string library = file->l_name;
  const bool is_program = library.empty();
  // One byte before the return address lies within the call.
  const auto offset = address_of(return_address) - file->l_addr - 1;
  return Frame{.place = {is_program ? *program : library, offset},
               .function = symbol.dli_sname,
               .is_program = is_program,
               .is_ours = contains(library, "/lib/twinptx/")};
}

// Innermost first.
std::vector<Frame> frames() {
  std::array<void*, 48> returns{};
  const auto count = static_cast<std::size_t>(backtrace(returns.data(), returns.size()));
  std::vector<Frame> stack;
  for (auto* const address : std::span(returns).first(count)) {
    if (auto frame = frame_at(address)) {
      stack.push_back(std::move(*frame));
    }
  }
  return stack;
}

HostStack places_outside_twinptx(const std::vector<Frame>& stack) {
  HostStack places;
  for (const auto& frame : stack) {
    if (!frame.is_ours) {
      places.push_back(frame.place);
    }
  }
  return places;
}

}  // namespace

HostStack host_stack() { return places_outside_twinptx(frames()); }

HostStack crash_stack() {
  auto stack = frames();
  // After the handler and the system's trampoline comes the very instruction that faulted. That is
  // no return address, so it gets its byte back.
  const auto trampoline = std::ranges::find(stack, false, &Frame::is_ours);
  if (stack.end() - trampoline > 1) {
    ++trampoline[1].place.offset;
  }
  return places_outside_twinptx(stack);
}

std::vector<LibraryCall> library_calls() {
  std::vector<LibraryCall> calls;
  for (const auto& frame : frames()) {
    if (frame.is_program) {
      break;
    }
    if (!frame.is_ours) {
      const auto* const function = frame.function == nullptr ? "" : frame.function;
      calls.push_back({fs::path(frame.place.file).filename(), function});
    }
  }
  return calls;
}

}  // namespace twinptx::runtime
