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

}  // namespace twinptx::report
