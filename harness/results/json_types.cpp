#include "results/json_types.h"

namespace twinptx {
namespace {

constexpr std::uint64_t max_json_bytes = 32 << 20;
constexpr int max_json_depth = 32;

bool nests_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= max_json_depth; ++at) {
    const char c = text[at];
    in_string = in_string != (c == '"');
    at += in_string && c == '\\' ? 1 : 0;
    depth += !in_string && (c == '[' || c == '{') ? 1 : 0;
    depth -= !in_string && (c == ']' || c == '}') ? 1 : 0;
  }
  return depth > max_json_depth;
}

}  // namespace

Json parse_json_file(const fs::path& path) {
  if (is_file(path) && fs::file_size(path) > max_json_bytes) {
    throw Error("it is larger than the limit of {} MiB", max_json_bytes >> 20);
  }
  const auto text = read_text(path);
  if (nests_too_deep(text)) {
    throw Error("it nests deeper than the limit of {}", max_json_depth);
  }
  return Json::parse(text);
}

}  // namespace twinptx
