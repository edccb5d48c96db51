// --suggest: builds again with other flags and compilers, and keeps what made a finding go away.
#pragma once

#include <vector>

#include "project/examine.h"

namespace twinptx::project {

// Every other compiler version on this machine that works, each with a toolkit.
std::vector<toolchain::Compiler> spare_compilers(toolchain::Runner& runner);

// Fills in the `remedies` of the findings.
void try_remedies(const Built& built, const std::vector<toolchain::Compiler>& compilers,
                  Examined& examined, Session& session);

// One sentence, so that a search which found nothing is seen to have run.
std::string remedies_summary(const std::vector<Finding>& findings);

}  // namespace twinptx::project
