// Invented and stated launches, for the terminal.
#pragma once

#include "report/common/short_names.h"
#include "report/terminal/page.h"

namespace twinptx::report {

// Of many kernels, only those with a doubtful verdict or little coverage, unless `all` is set.
void write_launches(Page& page, const Report& report, const ShortNames& names, bool all);

}  // namespace twinptx::report
