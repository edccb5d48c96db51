// One translation unit for one variant and architecture. Every kind of input becomes this.
#pragma once

#include <string>

namespace twinptx {

// Each part may be empty.
struct Image {
  std::string ptx;
  std::string cubin;
  std::string ptxas_log;
};

}  // namespace twinptx
