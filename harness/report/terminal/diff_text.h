// A kernel's diff: unified, side by side, or by source line.
#pragma once

#include "model/kernel_diff.h"
#include "report/terminal/page.h"
#include "report/terminal/terminal.h"

namespace twinptx::report {

// "changed (+3 -1): narrower loads"
std::string verdict_text(const KernelDiff& diff);

void write_diff(Page& page, const KernelDiff& diff, const std::string& name, const View& view);

}  // namespace twinptx::report
