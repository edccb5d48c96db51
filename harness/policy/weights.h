// The last step of `compare` and `check`: what the costs make of the findings' severities, and
// which finding speaks for each cause.
#pragma once

#include "model/report.h"
#include "policy/scope.h"

namespace twinptx::policy {

// After apply_judgements, since what the project has decided about a cause holds for the slowdown
// that it explains.
void weigh_findings(const Scope& scope, Report& report);

// For `check --base` with no goldens: what the base has too is debt, and no news.
void accept_debt_of_base(Report& report);

// For `init`: a line for each cause that the goldens accept, the dearest first.
Strings accepted_debt(const Report& report);

}  // namespace twinptx::policy
