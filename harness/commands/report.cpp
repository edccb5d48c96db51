#include "commands/report.h"

#include "pipeline/merge/merge.h"
#include "pipeline/scope.h"
#include "report/json/json.h"
#include "support/error.h"

namespace twinptx::commands {

Report merge_saved_reports(const Strings& files, const Workspace& workspace) {
  std::vector<pipeline::SavedReport> pieces;
  std::vector<Failure> failures;
  for (const auto& file : files) {
    try {
      pieces.push_back({file, report::from_json(read_text(file))});
    } catch (const Error& error) {
      const auto hint = error.hint().empty() ? "--out json=FILE writes one" : error.hint();
      failures.push_back({file, "", fmt::format("not a readable report: {}", error.what()), hint});
    }
  }
  auto merged = merge_reports(std::move(pieces), pipeline::scope_of(workspace, {}));
  append(merged.failures, failures);
  return merged;
}

}  // namespace twinptx::commands
