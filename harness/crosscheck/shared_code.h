// Kernels that several builds run from the very same PTX, as when they link one library, or differ
// only in the options of ptxas. On the emulator those agree whatever is wrong with them.
#pragma once

#include "model/report.h"
#include "results/journal.h"

namespace twinptx {

struct BuildCode {
  std::string variant;
  KernelsByCode kernels;
};

// Lists them as not checked.
void report_shared_code(const std::vector<BuildCode>& builds, Report& report);

}  // namespace twinptx
