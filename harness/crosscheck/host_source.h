// From a stack of host calls to the user's line, through the program's debug information.
#pragma once

#include "model/location.h"
#include "results/journal.h"

namespace twinptx {

// The innermost line that lies outside `system_folders`. Unknown if there is no debug information,
// or no addr2line.
Location host_location(const HostStack& stack, const Strings& system_folders);
// The numbers of all such lines, from the innermost on.
std::vector<int> host_line_numbers(const HostStack& stack, const Strings& system_folders);

}  // namespace twinptx
