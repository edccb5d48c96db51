// The JSON report, which docs/report.schema.json describes. Keys are only ever added; an unknown
// figure is null.
#pragma once

#include <string>
#include <string_view>

#include "model/report.h"

namespace twinptx::report {

using TextsByName = std::map<std::string, std::string>;

std::string to_json(const Report& report);

// Ignores keys that it does not know. Throws for anything that is not a report of this schema.
Report from_json(std::string_view text);

// Without white space, for the HTML page, which holds each listing apart from the rest.
std::string packed_json_less_listings(const Report& report);
std::string packed_json(const KernelCode& listing);
std::string packed_json(const TextsByName& texts);

// With U+FFFD for bytes that are not UTF-8, exactly as the JSON report has them.
std::string valid_utf8(std::string_view text);

}  // namespace twinptx::report
