// Conversions that several of this module's files need.
#pragma once

#include <nlohmann/json.hpp>

#include "model/location.h"
#include "results/journal.h"

namespace twinptx {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostFrame, file, offset)

// Names and messages are the user's bytes, which need not be UTF-8.
inline std::string json_lines(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace twinptx
