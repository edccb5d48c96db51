// The verdict on one case, from what each variant recorded for it.
#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "results/record.h"

namespace twinptx {

struct CaseSide {
  std::string variant;
  const CaseRecord* record = nullptr;  // null if this variant has no such case
};

// Adds the case's findings, and what could not be checked, to the report. There are at least two
// sides, and at least one has a record.
CaseResult judge_case(const std::vector<CaseSide>& sides, Report& report);

}  // namespace twinptx
