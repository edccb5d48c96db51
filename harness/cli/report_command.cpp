// `twinptx report` reads saved reports, merges them and renders the result.
#include "cli/commands.h"
#include "project/merge.h"
#include "report/json.h"
#include "support/error.h"

namespace twinptx::cli {
namespace {

// A file that cannot be read is a failure, and does not hide what the others hold.
Report read_and_merge(const Strings& files, const project::Session& session) {
  std::vector<project::SavedReport> pieces;
  std::vector<Failure> failures;
  for (const auto& file : files) {
    try {
      pieces.push_back({file, report::from_json(read_text(file))});
    } catch (const Error& error) {
      failures.push_back({file, "", fmt::format("not a readable report: {}", error.what()),
                          error.hint().empty() ? "--out json=FILE writes one" : error.hint()});
    }
  }
  auto merged = project::merge_reports(std::move(pieces), session);
  append(merged.failures, failures);
  return merged;
}

}  // namespace

Action declare_report(CLI::App& app, Invocation& invocation) {
  const auto files = std::make_shared<Strings>();
  app.add_option("FILE", *files, "Reports that --out json wrote")->required()->option_text("...");
  app.add_option("--config", invocation.request.config, "Instead of the nearest twinptx.toml")
      ->option_text("FILE");
  add_report_options(app, invocation);
  return [&invocation, files] {
    return run_and_deliver(invocation, "report", [&](project::Session& session) {
      return read_and_merge(*files, session);
    });
  };
}

}  // namespace twinptx::cli
