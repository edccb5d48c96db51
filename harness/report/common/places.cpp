#include "report/common/places.h"

#include "report/json/json.h"
#include "support/text.h"

namespace twinptx::report {

std::string location_text(const Location& location) {
  if (location.line <= 0) {
    return location.file;
  }
  return fmt::format("{}:{}", location.file, location.line);
}

Location place_in_source(const Finding& finding) {
  if (finding.location.file.empty()) {
    return {finding.source};
  }
  return finding.location;
}

std::string repository_path(const Report& report, const std::string& file) {
  const auto found = report.repository_paths.find(file);
  if (found == report.repository_paths.end()) {
    return valid_utf8(file);
  }
  return valid_utf8(found->second);
}

std::string without_unit_label(std::string_view source) {
  const auto mark = source.rfind('#');
  if (mark != std::string_view::npos && parse_integer(source.substr(mark + 1))) {
    source = source.substr(0, mark);
  }
  const auto extension = source.rfind(".a(");
  if (source.ends_with(')') && extension != std::string_view::npos) {
    source = source.substr(0, extension + 2);
  }
  return std::string(source);
}

}  // namespace twinptx::report
