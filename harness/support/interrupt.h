// Ctrl-C as an exception, so that children are stopped and temporary files removed.
#pragma once

namespace twinptx {

// From here on the first SIGINT, SIGTERM or SIGHUP only sets a flag; a second one kills.
void catch_interrupts();
// The signal that arrived, or 0.
int pending_interrupt();
void throw_if_interrupted();
// For work that has something to save. A further signal still kills.
void dismiss_interrupt();

}  // namespace twinptx
