#include "results/json_types.h"

#include "support/json_shape.h"

namespace twinptx {
namespace {

constexpr std::uint64_t max_json_bytes = 32 << 20;
// A value costs about 100 bytes of memory. No file of ours that is small enough has as many.
constexpr JsonLimits json_limits{.depth = 32, .values = 3'000'000};

}  // namespace

Json parse_json_file(const fs::path& path) {
  if (is_file(path) && fs::file_size(path) > max_json_bytes) {
    throw Error("it is larger than the limit of {} MiB", max_json_bytes >> 20);
  }
  const auto text = read_text(path);
  check_json_shape(text, json_limits);
  return Json::parse(text);
}

}  // namespace twinptx
