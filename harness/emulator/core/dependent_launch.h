// griddepcontrol. Launches run one after another here, so both of its forms only tell the
// listeners.
#pragma once

#include "emulator/core/worker.h"

namespace twinptx::emulator {

inline void wait_for_dependencies(Warp& warp, Mask lanes) {
  for (auto* listener : warp.worker->listeners.of_synchronization()) {
    listener->on_dependency_wait(warp, lanes);
  }
}

inline void trigger_dependents(Warp& warp, Mask lanes) {
  for (auto* listener : warp.worker->listeners.of_synchronization()) {
    listener->on_trigger(warp, lanes);
  }
}

}  // namespace twinptx::emulator
