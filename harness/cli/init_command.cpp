#include "cli/commands.h"
#include "project/check.h"
#include "project/init.h"

namespace twinptx::cli {

Action declare_init(CLI::App& app, Invocation& invocation) {
  add_shared_options(app, invocation);
  return [&] {
    const auto asked = invocation.request;
    project::write_first_config(asked);
    // From here on the config speaks, as it will in CI.
    invocation.request = {
        .jobs = asked.jobs, .timeout_seconds = asked.timeout_seconds, .all = asked.all};
    const int status = run_and_deliver(invocation, "check", [](project::Session& session) {
      auto report = project::check({.update = true}, session);
      report.remarks.emplace_back(report.failures.empty()
                                      ? "Wrote twinptx.toml. Commit it with ptx-golden/, and run "
                                        "`twinptx check` in CI; `twinptx compare` "
                                        "shows the findings that the goldens accept."
                                      : "Wrote twinptx.toml. Add what the sources need to it, then "
                                        "run `twinptx check --update`.");
      return report;
    });
    return status == status_findings ? status_clean : status;
  };
}

}  // namespace twinptx::cli
