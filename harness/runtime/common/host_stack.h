// Where in the program a call to one of twinptx's libraries came from.
#pragma once

#include <string>

#include "results/journal.h"

namespace twinptx::runtime {

// The calls that led here, less those in twinptx's own libraries.
HostStack host_stack();
// Likewise from a signal handler, with the instruction that faulted in it.
HostStack crash_stack();

struct LibraryCall {
  std::string file;      // less its folder
  std::string function;  // empty unless it is exported
};

// The calls in shared libraries that lie between the executable and us, innermost first.
std::vector<LibraryCall> library_calls();

}  // namespace twinptx::runtime
