// Runs a fixed launch on every side, and holds each to the first.
#pragma once

#include "launches/subject.h"

namespace twinptx::launches {

// If the settings let SASS run, it does so on the last side alone.
Replayed replay_fixed(const FixedLaunch& fixed, Subject& subject, const LaunchSettings& settings,
                      std::uint64_t most_steps);

}  // namespace twinptx::launches
