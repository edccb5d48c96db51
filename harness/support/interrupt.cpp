#include "support/interrupt.h"

#include <atomic>
#include <csignal>

#include "support/error.h"

namespace twinptx {
namespace {

std::atomic<int> arrived_signal{0};

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { arrived_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    // nohup ignores SIGHUP on purpose.
    if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) {
      sigaction(signal, &action, nullptr);
    }
  }
}

int pending_interrupt() { return arrived_signal; }

void dismiss_interrupt() { arrived_signal = 0; }

void throw_if_interrupted() {
  if (arrived_signal != 0) {
    throw Interrupted();
  }
}

}  // namespace twinptx
