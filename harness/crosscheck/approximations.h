// Instructions such as sqrt.approx give a GPU's own bits, and the emulator's are those of sm_90. So
// two variants that agree on it are known to agree on another GPU only if they use the same.
#pragma once

#include "model/case_result.h"
#include "model/finding.h"
#include "support/text.h"

namespace twinptx {

Strings only_in(Strings opcodes, const Strings& others);
// Those whose results the emulator does not know. It never knows the clock.
Strings unknown_among(Strings opcodes, bool are_exact);
void add_approximations(CaseResult& result, const Strings& opcodes);

// Less its kernel and place.
Finding needs_gpu_finding(const std::string& variant, const std::string& other,
                          const Strings& opcodes);

}  // namespace twinptx
