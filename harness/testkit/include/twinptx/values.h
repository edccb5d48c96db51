// Lets this one folder serve users' sources in the source tree. The header belongs to the format of
// results, and an installation has that header itself in this place.
#pragma once

#include "../../../results/include/twinptx/values.h"
