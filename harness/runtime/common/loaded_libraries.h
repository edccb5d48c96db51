// How the libraries that twinptx loads into a program find each other's functions.
#pragma once

namespace twinptx::runtime {

// Each gives that library's own function, or null if it has none or is not loaded.
void* stand_in_function(const char* name);
void* tracer_function(const char* name);

}  // namespace twinptx::runtime
