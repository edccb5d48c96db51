#include <csignal>
#include <cstdio>

#include "cli/command_line.h"
#include "cli/terminal.h"
#include "report/terminal/terminal.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace {

int fail(const twinptx::Failure& failure) {
  const auto text = twinptx::report::failures_text({failure}, twinptx::cli::uses_colour(stderr));
  static_cast<void>(std::fputs(text.c_str(), stderr));
  return twinptx::cli::status_failed;
}

}  // namespace

int main(int argc, char** argv) try {
  twinptx::catch_interrupts();
  const int status = twinptx::cli::run_command_line({argv + 1, argv + argc});
  twinptx::throw_if_interrupted();
  return status;
} catch (const twinptx::Interrupted&) {
  // Ending by the signal itself lets a calling shell script stop too.
  const int signal = twinptx::pending_interrupt();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
  return twinptx::cli::status_failed;
} catch (const twinptx::Error& error) {
  return fail({.message = error.what(), .hint = error.hint()});
} catch (const std::exception& error) {
  return fail({.message = error.what()});
}
