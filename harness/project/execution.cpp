#include "project/execution.h"

#include <cmath>

#include "project/policy.h"
#include "project/shown_path.h"
#include "toolchain/resources.h"

namespace twinptx::project {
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

int emulated_capability(const Backend& backend, const Plan& plan, const Session& session) {
  const auto& archs = session.request.archs;
  if (backend.is_emulator() && archs.size() > 1) {
    throw Error("the emulator is one GPU at a time, and --arch was given {} times", archs.size());
  }
  const auto& asked = archs.empty() ? backend.arch : archs[0];
  const auto& arch = plan.targets.empty() ? asked : plan.targets[0].arch;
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
  return std::cmp_less_equal(location.line, lines.size()) ? std::string(lines[location.line - 1])
                                                          : "";
}

// Places in a message have absolute paths, as the libraries know no better.
std::string with_shown_paths(const std::string& text) {
  return replace_all(text, " " + (fs::current_path() / "").string(), " ");
}

}  // namespace

LaunchOptions launch_options(const RunOptions& options, const Backend& backend, const Plan& plan,
                             const Session& session) {
  return {.arguments = options.arguments,
          .timeout = std::chrono::seconds(session.request.timeout_seconds),
          .emulated = backend.is_emulator(),
          .orders = {.capability = emulated_capability(backend, plan, session),
                     .seed = options.seed,
                     .check_races = !options.no_races,
                     .loop_limit =
                         options.loop_limit != 0 ? options.loop_limit : session.config.loop_limit,
                     .system_folders = library_folders(plan)},
          .other_schedules = options.other_schedules};
}

Tolerance parse_tolerance(std::string_view text) {
  Tolerance tolerance;
  for (const auto part : text.empty() ? std::vector<std::string_view>{} : split(text, ',')) {
    const auto name = trim(before(part, "="));
    const auto number = trim(after(part, "="));
    double limit = -1;
    const auto* const end =
        std::from_chars(number.data(), std::to_address(number.end()), limit).ptr;
    const auto steps = parse_integer(number);
    if (end != std::to_address(number.end()) || !std::isfinite(limit) || limit < 0 ||
        !(is_one_of(name, {"relative", "absolute"}) || (name == "ulps" && steps))) {
      throw Error("`{}` is not a tolerance", part)
          .hint("give ulps=2, relative=1e-5 or absolute=1e-7, or several with commas between");
    }
    const auto other = name == "relative" ? relative(limit) : absolute(limit);
    tolerance = tolerance | (name == "ulps" ? ulps(*steps) : other);
  }
  return tolerance;
}

void finish_execution_report(const RunOptions& options, const Session& session, Report& report) {
  if (options.no_races) {
    report.not_checked.emplace_back("races (--no-races)");
  }
  for (auto& finding : report.findings) {
    finding.source_line = text_at(finding.location);
    finding.source = shown_path(finding.source);
    finding.location.file = shown_path(finding.location.file);
    finding.message = with_shown_paths(finding.message);
    for (auto& related : finding.related) {
      related.location.file = shown_path(related.location.file);
    }
  }
  for (auto& failure : report.failures) {
    failure.message = with_shown_paths(failure.message);
  }
  apply_policy(session, report);
  for (const auto& finding : report.findings) {
    if (finding.rule == "needs-gpu" && finding.severity != Severity::note) {
      report.failures.push_back({finding.source, finding.variant,
                                 fmt::format("{} needs a GPU to be decided", finding.kernel)});
    }
  }
}

}  // namespace twinptx::project
