#include "results/json_types.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace twinptx {
namespace {

constexpr std::uint64_t max_json_bytes = 32 << 20;
// A value costs about 100 bytes of memory. No file of ours that is small enough has as many.
constexpr JsonLimits json_limits{.depth = 32, .values = 3'000'000};

// The keys whose numbers are not converted to integers.
constexpr auto keys_of_reals = std::to_array<std::string_view>(
    {"absolute", "relative", "samples_us", "memcpy_samples_us", "schema"});

// The library casts a real to an integer with no look at its range, but it refuses a string.
void quote_stray_reals(Json& json) {
  if (json.is_number_float()) {
    json = json.dump();
  } else if (json.is_array()) {
    std::ranges::for_each(json, quote_stray_reals);
  } else if (json.is_object()) {
    for (auto& [key, value] : json.get_ref<Json::object_t&>()) {
      if (!is_in(key, keys_of_reals)) {
        quote_stray_reals(value);
      }
    }
  }
}

}  // namespace

Json parse_json_text(std::string_view text, const JsonLimits& limits) {
  check_json_shape(text, limits);
  auto json = Json::parse(text);
  quote_stray_reals(json);
  return json;
}

Json parse_json_file(const fs::path& path) {
  if (is_file(path) && fs::file_size(path) > max_json_bytes) {
    throw Error("it is larger than the limit of {} MiB", max_json_bytes >> 20);
  }
  return parse_json_text(read_text(path), json_limits);
}

}  // namespace twinptx
