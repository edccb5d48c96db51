// nlohmann's parser has no limit on nesting: brackets cost it far more memory than text, and
// copying a deep value overflows the stack.
#pragma once

#include <string_view>

namespace twinptx {

// Throws if brackets nest deeper than in any real file. `json` need not be valid.
void require_shallow_json(std::string_view json);

}  // namespace twinptx
