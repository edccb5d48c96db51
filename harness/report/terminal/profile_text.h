// The tables of `twinptx profile`.
#pragma once

#include "report/common/short_names.h"
#include "report/terminal/page.h"
#include "report/terminal/terminal.h"

namespace twinptx::report {

// The kernels whose variants differ most come first.
void write_profiles(Page& page, const Report& report, const ShortNames& names, const View& view);

}  // namespace twinptx::report
