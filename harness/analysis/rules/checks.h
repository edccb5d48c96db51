// Declares check_NAME for each TWINPTX_CHECKED_RULE of model/rules.def.
//
// A check gives its findings about `build`, which is one of the subject's. It fills in what it
// knows of a finding's place, variables, cause and values, and sets `library` or `accepted` to make
// it a note. The rule, severity, variant and sentences are added afterwards, and a finding with no
// place is put at the kernel's head.
#pragma once

#include "analysis/rules.h"

namespace twinptx::analysis {

#define TWINPTX_CHECKED_RULE(name, ...) \
  Findings check_##name(const Build& build, const Subject& subject);
#include "model/rules.def"

}  // namespace twinptx::analysis
