#include "results/json_types.h"

namespace twinptx {
namespace {

constexpr std::uint64_t max_json_bytes = 32 << 20;
constexpr int max_json_depth = 32;
// Each costs about 100 bytes of memory. No file of ours that is small enough has as many.
constexpr int max_json_values = 3'000'000;

void check_shape(std::string_view text) {
  int depth = 0;
  int values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    in_string = in_string != (c == '"');
    at += in_string && c == '\\' ? 1 : 0;
    depth += !in_string && (c == '[' || c == '{') ? 1 : 0;
    depth -= !in_string && (c == ']' || c == '}') ? 1 : 0;
    values += !in_string && (c == ',' || c == '[' || c == '{') ? 1 : 0;
    if (depth > max_json_depth || values > max_json_values) {
      throw Error("it is damaged, or past the limit of {} levels or {} values", max_json_depth,
                  max_json_values);
    }
  }
}

}  // namespace

Json parse_json_file(const fs::path& path) {
  if (is_file(path) && fs::file_size(path) > max_json_bytes) {
    throw Error("it is larger than the limit of {} MiB", max_json_bytes >> 20);
  }
  const auto text = read_text(path);
  check_shape(text);
  return Json::parse(text);
}

}  // namespace twinptx
