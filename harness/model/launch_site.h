// A <<<grid, block>>> in the source.
#pragma once

#include "model/launch_report.h"

namespace twinptx {

// A size that is no constant is 0.
struct LaunchSite {
  LaunchShape grid{};
  LaunchShape block{};

  bool operator==(const LaunchSite&) const = default;
};

}  // namespace twinptx
