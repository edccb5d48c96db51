// Reports accesses that are out of bounds or misaligned.
//
// The core has to test every address anyway, to find the bytes. This explains the one that failed:
// which buffer it most likely meant, or that it has been freed.
#pragma once

#include "emulator/core/listener.h"

namespace twinptx::emulator {

class BoundsCheck final : public Listener {
 public:
  void on_bad_access(Warp& warp, const BadAccess& access) override;
};

}  // namespace twinptx::emulator
