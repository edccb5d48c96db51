// Reads what clang prints for -Rpass-analysis=stack-frame-layout:
//
//   Function: copy
//   Offset: [SP+0], Type: Variable, Align: 16, Size: 16
//       first @ /src/copy.cu:12
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/debug_info.h"

namespace twinptx::binary {

// By function symbol, each in the order of offsets.
std::map<std::string, std::vector<LayoutSlot>> parse_frame_remarks(std::string_view remarks);

}  // namespace twinptx::binary
