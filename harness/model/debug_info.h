// The names, sizes and lines of local variables, as a compiler describes them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/location.h"

namespace twinptx {

struct DeclaredVariable {
  std::string name;
  Location location;
  std::int64_t bytes = 0;  // 0 if unknown
  int function_line = 0;   // where its function starts, in the same file
  bool is_pointer = false;
  bool is_aggregate = false;
  bool is_parameter = false;
};

// One stack object in clang's frame layout.
struct LayoutSlot {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::vector<DeclaredVariable> variables;
};

// From a separate debug build, so it gives names and never figures.
struct DebugInfo {
  std::vector<DeclaredVariable> variables;
  std::map<std::string, std::vector<LayoutSlot>> layouts;  // by function symbol; clang only
};

}  // namespace twinptx
