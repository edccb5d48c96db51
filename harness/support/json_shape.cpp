#include "support/json_shape.h"

#include "support/error.h"

namespace twinptx {

void check_json_shape(std::string_view json, const JsonLimits& limits) {
  // Below this the parser is quick, and says where the fault is.
  constexpr std::size_t large_bytes = 4 << 20;
  int depth = 0;
  std::int64_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (in_string && c == '\\') {
      ++at;
    }
    in_string = in_string != (c == '"');
    if (in_string) {
      continue;
    }
    const bool opens = c == '[' || c == '{';
    if (c == ']' || c == '}') {
      --depth;
    }
    if (opens && ++depth > limits.depth) {
      throw Error("it nests more than {} deep", limits.depth);
    }
    if ((opens || c == ',') && ++values > limits.values) {
      throw Error("it is past the limit of {} values", limits.values);
    }
  }
  if (depth != 0 && json.size() > large_bytes) {
    throw Error("it is cut short or damaged: its brackets do not balance");
  }
}

}  // namespace twinptx
