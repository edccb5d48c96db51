#include "runtime/guest.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <functional>
#include <mutex>
#include <span>

#include "support/process.h"

namespace twinptx::cudart {
namespace {

struct Frame {
  HostFrame place;
  const char* function = nullptr;  // if it is exported
  bool is_program = false;
  bool is_ours = false;
};

std::vector<Frame> frames() {
  static const auto* const program = new std::string(real_path("/proc/self/exe"));
  std::array<void*, 48> returns{};
  const auto count = static_cast<std::size_t>(backtrace(returns.data(), returns.size()));
  std::vector<Frame> stack;
  for (auto* const address : std::span(returns).first(count)) {
    Dl_info symbol{};
    link_map* file = nullptr;
    if (dladdr1(address, &symbol, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) != 0) {
      const std::string name = file->l_name;
      // One byte before the return address lies within the call.
      stack.push_back({{name.empty() ? *program : name, address_of(address) - file->l_addr - 1},
                       symbol.dli_sname,
                       name.empty(),
                       contains(name, "/lib/twinptx/")});
    }
  }
  return stack;
}

HostStack foreign_places(const std::vector<Frame>& stack) {
  HostStack places;
  for (const auto& frame : stack) {
    if (!frame.is_ours) {
      places.push_back(frame.place);
    }
  }
  return places;
}

std::string (*explain_crash)(std::uint64_t) = nullptr;

// Not async-signal-safe, but the process is lost anyway, and the alarm ends it if this hangs.
void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  alarm(5);
  guarded([&] {
    auto stack = frames();
    // After this handler and the system's trampoline comes the very instruction that faulted.
    if (const auto trampoline = std::ranges::find(stack, false, &Frame::is_ours);
        stack.end() - trampoline > 1) {
      ++trampoline[1].place.offset;
    }
    const auto address = signal == SIGSEGV ? address_of(info->si_addr) : 0;
    write_stop(journal_folder(), {explain_crash(address), "", foreign_places(stack), signal});
  });
  raise(signal);
}

void update_refusals(const std::function<void(Refusals&)>& change) {
  static std::mutex mutex;
  static auto* const refusals = new Refusals;
  const std::scoped_lock lock(mutex);
  const auto sizes = [] {
    return std::tuple(refusals->all.size(), refusals->unread.size(), refusals->overruns.size());
  };
  const auto before = sizes();
  change(*refusals);
  if (before != sizes()) {
    guarded([] { write_refusals(journal_folder(), *refusals); });
  }
}

}  // namespace

// These statics are never destroyed: a program's own destructors still call the runtime.
const fs::path& journal_folder() {
  static const auto* const folder = new fs::path(environment_value(journal_variable));
  if (folder->empty()) {
    std::fputs("This CUDA library is a part of twinptx: start the program with `twinptx run`.\n",
               stderr);
    _exit(2);
  }
  return *folder;
}

const Orders& orders() {
  static const auto* const given = new Orders(read_orders(journal_folder()));
  return *given;
}

HostStack host_stack() { return foreign_places(frames()); }

std::string calling_library_function() {
  const auto stack = frames();
  const auto first = std::ranges::find(stack, false, &Frame::is_ours);
  std::string entry;
  for (auto frame = first; frame != stack.end() && !frame->is_program; ++frame) {
    // cuBLAS, for one, gets here through the C library and through cuBLASLt.
    const bool is_closed = frame->place.file == first->place.file ||
                           fs::path(frame->place.file).filename().native().starts_with("libcu");
    entry = is_closed && frame->function != nullptr ? frame->function : entry;
  }
  return entry;
}

void stop_program(const std::exception& error) {
  const auto* const ours = dynamic_cast<const Error*>(&error);
  try {
    write_stop(journal_folder(), {error.what(), ours ? ours->hint() : "", host_stack()});
  } catch (const std::exception& second) {
    mark_journal_lost(journal_folder());
    std::fprintf(stderr, "twinptx: %s\ntwinptx: %s\n", error.what(), second.what());
  }
  std::fflush(stdout);
  _exit(2);
}

void note_overrun(const std::string& what) {
  constexpr std::size_t most_kept = 10;
  update_refusals([&](Refusals& refusals) {
    if (refusals.overruns.size() < most_kept) {
      add_unique(refusals.overruns, what);
    }
  });
}

void note_refused_launch(const std::string& what, bool silent) {
  update_refusals([&](Refusals& refusals) {
    add_unique(refusals.all, what);
    if (silent) {
      add_unique(refusals.unread, what);
    }
  });
}

void note_last_error_read() {
  update_refusals([](Refusals& refusals) { refusals.unread.clear(); });
}

void record_crashes(std::string (*explain)(std::uint64_t)) {
  explain_crash = explain;
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    if (struct sigaction old{};
        sigaction(signal, nullptr, &old) == 0 && old.sa_handler == SIG_DFL) {
      sigaction(signal, &action, nullptr);
    }
  }
}

}  // namespace twinptx::cudart
