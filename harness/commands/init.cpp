#include "commands/init.h"

#include "commands/check.h"
#include "policy/weights.h"
#include "workspace/first_config.h"

namespace twinptx::commands {

workspace::Request init_config(const workspace::Request& asked) {
  write_first_config(asked);
  return {.jobs = asked.jobs, .timeout_seconds = asked.timeout_seconds, .all = asked.all};
}

Report init_goldens(const Workspace& workspace) {
  auto report = check({.update = true}, workspace);
  if (report.failures.empty()) {
    append(report.remarks, policy::accepted_debt(report));
    report.remarks.emplace_back(
        "Wrote twinptx.toml. Commit it with ptx-golden/, and run `twinptx check` in CI; "
        "`twinptx compare` shows the findings that the goldens accept.");
  } else {
    report.remarks.emplace_back(
        "Wrote twinptx.toml. Add what the sources need to it, then run `twinptx check --update`.");
  }
  return report;
}

}  // namespace twinptx::commands
