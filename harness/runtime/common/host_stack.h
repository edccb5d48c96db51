// Where in the program a call to one of twinptx's libraries came from.
#pragma once

#include <string>

#include "results/journal.h"

namespace twinptx::runtime {

// The calls that led here, less those in twinptx's own libraries.
HostStack host_stack();
// Likewise from a signal handler, with the instruction that faulted in it.
HostStack crash_stack();
// The function through which the program entered the shared library that called us; empty if the
// program itself did.
std::string calling_library_function();

}  // namespace twinptx::runtime
