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

std::string line_ranges(const std::vector<int>& lines) {
  Strings ranges;
  for (std::size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    while (last + 1 < lines.size() && lines[last + 1] == lines[last] + 1) {
      ++last;
    }
    auto& range = ranges.emplace_back(std::to_string(lines[first]));
    if (last > first) {
      range += fmt::format("-{}", lines[last]);
    }
  }
  return join(ranges, ", ");
}

std::string lines_text(const std::vector<int>& lines) {
  const auto* noun = lines.size() == 1 ? "line" : "lines";
  return fmt::format("{} {}", noun, line_ranges(lines));
}

}  // namespace twinptx::report
