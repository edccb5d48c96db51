// Instructions such as sqrt.approx give a GPU's own bits, which the emulator's need not equal. So
// two variants that agree on the emulator are known to agree on a GPU only if they use the same.
#pragma once

#include "model/case_result.h"
#include "model/finding.h"
#include "support/text.h"

namespace twinptx {

Strings only_in(Strings opcodes, const Strings& others);
void add_approximations(CaseResult& result, const Strings& opcodes);

// Less its kernel and place.
Finding needs_gpu_finding(const std::string& variant, const std::string& other,
                          const Strings& opcodes);

}  // namespace twinptx
