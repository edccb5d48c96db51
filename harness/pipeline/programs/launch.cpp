#include "pipeline/programs/launch.h"

#include "crosscheck/endings.h"
#include "pipeline/scope.h"
#include "toolchain/resources.h"

namespace twinptx::pipeline {
namespace {

Strings library_folders(const Plan& plan) {
  Strings folders;
  for (const auto& variant : plan.variants) {
    for (const auto& unit : plan.inputs.units) {
      for (const auto& folder : system_folders(make_job(unit, variant, {}))) {
        add_unique(folders, folder);
      }
    }
  }
  if (!folders.empty()) {
    return folders;
  }
  // Nothing says what built a ready-made program.
  return {"/usr/include",
          "/usr/lib",
          "/usr/local/cuda",
          real_path(toolchain::build_toolkit_folder()).parent_path(),
          toolchain::toolchains_folder(),
          real_path(toolchain::toolchains_folder()),
          toolchain::testkit_include_folder(),
          toolchain::compat_folder()};
}

int emulated_capability(const Backend& backend, const Plan& plan, const Workspace& workspace) {
  const auto& archs = workspace.request.archs;
  if (backend.is_emulator() && archs.size() > 1) {
    throw Error("the emulator is one GPU at a time, and --arch was given {} times", archs.size());
  }
  auto arch = backend.arch;
  if (!archs.empty()) {
    arch = plan.targets.empty() ? archs[0] : plan.targets[0].arch;
  }
  const auto capability = leading_integer<int>(after(arch, "_"));
  if (!capability) {
    throw Error("`{}` is not an architecture", arch).hint("for example, --arch sm_80");
  }
  return *capability;
}

std::string text_at(const Location& location) {
  if (location.line <= 0 || !is_file(location.file)) {
    return "";
  }
  const auto text = read_text(location.file);
  const auto lines = split_lines(text);
  if (std::cmp_greater(location.line, lines.size())) {
    return "";
  }
  return std::string(lines[location.line - 1]);
}

// Places in a message have absolute paths, as the libraries know no better.
std::string with_shown_paths(const std::string& text) {
  return replace_all(text, " " + (fs::current_path() / "").string(), " ");
}

}  // namespace

LaunchOptions launch_options(const RunOptions& options, const Backend& backend, const Plan& plan,
                             const Workspace& workspace) {
  const auto loop_limit =
      options.loop_limit != 0 ? options.loop_limit : workspace.config.loop_limit;
  return {.arguments = options.arguments,
          .timeout = std::chrono::seconds(workspace.request.timeout_seconds),
          .emulated = backend.is_emulator(),
          .orders = {.capability = emulated_capability(backend, plan, workspace),
                     .seed = options.seed,
                     .check_races = !options.no_races,
                     .loop_limit = loop_limit,
                     .system_folders = library_folders(plan)},
          .other_schedules = options.other_schedules};
}

void finish_execution_report(const RunOptions& options, const Workspace& workspace,
                             Report& report) {
  if (options.no_races) {
    report.not_checked.emplace_back("races (--no-races)");
  }
  for (auto& finding : report.findings) {
    finding.source_line = text_at(finding.location);
    finding.source = shown_path(finding.source);
    finding.location.file = shown_path(finding.location.file);
    for (auto& related : finding.related) {
      related.location.file = shown_path(related.location.file);
    }
  }
  for (auto& failure : report.failures) {
    failure.message = with_shown_paths(failure.message);
  }
  policy::apply_policy(scope_of(workspace, {}), report);
  merge_alike_failures(report.findings);
  for (auto& finding : report.findings) {
    finding.message = with_shown_paths(finding.message);
    if (finding.rule == Rule::needs_gpu && finding.severity != Severity::note) {
      report.failures.push_back({finding.source, finding.variant,
                                 fmt::format("{} needs a GPU to be decided", finding.kernel)});
    }
  }
}

}  // namespace twinptx::pipeline
