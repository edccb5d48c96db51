#include "runtime/common/stop.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "runtime/common/address.h"
#include "runtime/common/host_stack.h"
#include "runtime/common/orders.h"
#include "support/error.h"

namespace twinptx::runtime {
namespace {

std::string (*explain_crash)(std::uint64_t) = nullptr;

// Not async-signal-safe, but the process is lost anyway, and the alarm ends it if this hangs.
void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  alarm(5);
  guarded([&] {
    const auto address = signal == SIGSEGV ? address_of(info->si_addr) : 0;
    write_stop(journal_folder(),
               {.message = explain_crash(address), .stack = crash_stack(), .signal = signal});
  });
  raise(signal);
}

bool has_default_handler(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

std::string hint_of(const std::exception& error) {
  if (const auto* const ours = dynamic_cast<const Error*>(&error)) {
    return ours->hint();
  }
  return "";
}

}  // namespace

void stop_program(const std::exception& error) {
  try {
    write_stop(journal_folder(),
               {.message = error.what(), .hint = hint_of(error), .stack = host_stack()});
  } catch (const std::exception& second) {
    mark_journal_lost(journal_folder());
    std::fprintf(stderr, "twinptx: %s\ntwinptx: %s\n", error.what(), second.what());
  }
  std::fflush(stdout);
  _exit(2);
}

void record_crashes(std::string (*explain)(std::uint64_t)) {
  explain_crash = explain;
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT}) {
    // A handler of the program's own, or of a sanitizer, stays.
    if (has_default_handler(signal)) {
      sigaction(signal, &action, nullptr);
    }
  }
}

}  // namespace twinptx::runtime
