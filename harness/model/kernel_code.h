// Code and source text for people to read. A report has them only if they were asked for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/location.h"

namespace twinptx {

struct CodeText {
  std::vector<std::string> lines;
  std::vector<int> places;  // for each line its index in `locations`, or -1
  std::vector<Location> locations;
};

// One kernel under one variant.
struct KernelCode {
  std::string kernel;
  std::string source;
  std::string arch;
  std::string variant;
  std::optional<CodeText> ptx;
  std::optional<CodeText> sass;
};

// Consecutive lines of a source file.
struct Excerpt {
  Location start;
  std::vector<std::string> lines;
};

}  // namespace twinptx
