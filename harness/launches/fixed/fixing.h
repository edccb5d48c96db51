// From a launch whose memory appears as it is touched to one that lists it.
#pragma once

#include "launches/fixed_launch.h"
#include "launches/search/trial.h"

namespace twinptx::launches {

// The trial has run on all sides.
FixedLaunch fix_launch(const Subject& subject, const Trial& trial);

}  // namespace twinptx::launches
