// `twinptx runnable`: which inputs of a comparison can be run, and how. scripts/compare asks this,
// to go on from the code to the results.
#pragma once

#include "support/text.h"

namespace twinptx::commands {

struct Runnable {
  Strings arguments;  // for `twinptx crosscheck`
  Strings notes;      // a line for each input whose results stay unchecked
};

Runnable find_runnable(const Strings& inputs);

}  // namespace twinptx::commands
