// Names for the host's threads that are the same in every run, whatever their timing: "main", "2"
// for the second thread that the main one started, and "2.1" for the first that this one started.
#pragma once

#include <string>

namespace twinptx::runtime::tracer {

std::string this_thread_name();

}  // namespace twinptx::runtime::tracer
