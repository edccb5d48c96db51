// What a kernel's cost makes of its differences from its golden.
#pragma once

#include "model/fact_change.h"
#include "policy/goldens/coverage.h"

namespace twinptx::policy {

// Whether the kernel has lost an effect or some synchronisation, which no speed makes up for.
bool loses_safety(const std::vector<FactChange>& worse);

// A warning if the changes are only about speed, their code has run, and the cost has not risen.
Severity severity_of(const std::vector<FactChange>& worse, const CostAgainstGolden& cost);

// A kernel that is no slower than its golden says is not to blame for a rival that has become
// faster. Against the base, such a golden has been updated to accept the change.
void excuse_slowdown(Finding& finding, const CostAgainstGolden& cost);

}  // namespace twinptx::policy
