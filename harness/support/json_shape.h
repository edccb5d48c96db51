// A look at JSON before nlohmann's parser, which has no limits: brackets cost it far more memory
// than text, copying a deep value overflows the stack, and it reads only about 30 MB a second.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace twinptx {

struct JsonLimits {
  int depth = 64;
  std::int64_t values = std::numeric_limits<std::int64_t>::max();
};

// Throws if `json` is past a limit, or is large and cut short. It need not be valid.
void check_json_shape(std::string_view json, const JsonLimits& limits = {});

}  // namespace twinptx
