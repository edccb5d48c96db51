#include "support/json_depth.h"

#include "support/error.h"

namespace twinptx {

void require_shallow_json(std::string_view json) {
  constexpr int deepest = 64;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    at += in_string && c == '\\' ? 1 : 0;
    in_string = in_string != (c == '"');
    depth -= !in_string && (c == ']' || c == '}') ? 1 : 0;
    if (!in_string && (c == '[' || c == '{') && ++depth > deepest) {
      throw Error("it nests more than {} deep", deepest);
    }
  }
}

}  // namespace twinptx
