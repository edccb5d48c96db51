#include "pipeline/programs/launch.h"

#include <array>
#include <cmath>
#include <functional>

#include "crosscheck/endings.h"
#include "pipeline/evidence.h"
#include "pipeline/scope.h"
#include "toolchain/code_tools.h"
#include "toolchain/resources.h"

namespace twinptx::pipeline {
namespace {

// Races are excused only in the toolkit's libraries, of which a project may have its own copy.
bool holds_toolkit_library(const fs::path& folder) {
  return std::ranges::any_of(std::array{"cub/version.cuh", "thrust/version.h", "cuda/std/version",
                                        "cooperative_groups.h", "cuda_runtime.h"},
                             [&](const char* header) { return is_file(folder / header); });
}

Strings library_folders(const Plan& plan) {
  Strings folders;
  for (const auto& variant : plan.variants) {
    for (const auto& unit : plan.inputs.units) {
      auto job = make_job(unit, variant, {});
      std::erase_if(job.options.system_folders, std::not_fn(holds_toolkit_library));
      for (const auto& folder : system_folders(job)) {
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

// A finding that the config accepts no longer tells the user that something more went unseen.
void report_what_accepted_findings_hide(Report& report) {
  for (const auto& result : report.cases) {
    if (result.verdict == CaseVerdict::failed || result.verdict == CaseVerdict::faulted) {
      report.not_checked.emplace_back(
          fmt::format("whatever {} would have done after its accepted failure", result.name));
    } else if (result.verdict == CaseVerdict::mismatch && !result.approximations.empty()) {
      report.not_checked.emplace_back(fmt::format(
          "the bits that {} would give on a GPU other than sm_90 in {}, whose mismatch is accepted",
          prose_list(result.approximations), result.name));
    }
  }
}

std::optional<double> parse_limit(std::string_view text) {
  double limit = -1;
  const auto* const end = std::to_address(text.end());
  if (std::from_chars(text.data(), end, limit).ptr != end || !std::isfinite(limit) || limit < 0) {
    return std::nullopt;
  }
  return limit;
}

Tolerance parse_tolerance_part(std::string_view part) {
  const auto name = trim(before(part, "="));
  const auto number = trim(after(part, "="));
  const auto limit = parse_limit(number);
  if (limit && name == "relative") {
    return relative(*limit);
  }
  if (limit && name == "absolute") {
    return absolute(*limit);
  }
  if (const auto steps = parse_integer(number); limit && steps && name == "ulps") {
    return ulps(*steps);
  }
  throw Error("`{}` is not a tolerance", part)
      .hint("give ulps=2, relative=1e-5 or absolute=1e-7, or several with commas between");
}

std::uint64_t loop_limit_of(const RunOptions& options, const Workspace& workspace) {
  return options.loop_limit != 0 ? options.loop_limit : workspace.config.loop_limit;
}

ExecutedCode executed_code(const RunOptions& options, const Workspace& workspace) {
  return parse_name<ExecutedCode>(options.code)
      .value_or(workspace.config.code.value_or(options.usual_code));
}

// For a process that may change its folder. Empty if there is none.
std::string absolute_nvdisasm(const toolchain::Toolkit* toolkit, const Workspace& workspace) {
  const auto nvdisasm = find_nvdisasm(toolkit, workspace);
  return nvdisasm ? fs::absolute(*nvdisasm).string() : "";
}

// Finding every ptxas takes time, and only holding SASS to its PTX needs any.
CodeToolPaths ready_made_tools(ExecutedCode code, const Workspace& workspace) {
  if (code == ExecutedCode::both) {
    return code_tools_of(nullptr, workspace);
  }
  return disassembler_of(nullptr, workspace);
}

}  // namespace

CodeToolPaths disassembler_of(const toolchain::Toolkit* toolkit, const Workspace& workspace) {
  return {.nvdisasm = absolute_nvdisasm(toolkit, workspace)};
}

CodeToolPaths code_tools_of(const toolchain::Toolkit* toolkit, const Workspace& workspace) {
  auto tools = toolchain::find_code_tools(toolkit, *workspace.runner);
  tools.nvdisasm = absolute_nvdisasm(toolkit, workspace);
  return tools;
}

workspace::Invention invention_of(const std::string& option, const Workspace& workspace) {
  return parse_name<workspace::Invention>(option).value_or(workspace.config.invention);
}

Tolerance tolerance_of(const RunOptions& options, const Workspace& workspace) {
  const auto& text = options.tolerance.empty() ? workspace.config.tolerance : options.tolerance;
  Tolerance tolerance;
  if (!text.empty()) {
    for (const auto part : split(text, ',')) {
      tolerance = tolerance | parse_tolerance_part(part);
    }
  }
  return tolerance;
}

launches::LaunchSettings launch_settings(const RunOptions& options, const Backend& backend,
                                         const Workspace& workspace) {
  // A round of a loop has several instructions.
  constexpr std::uint64_t steps_of_round = 10;
  constexpr std::uint64_t largest_limit = std::uint64_t{1} << 50;
  return {
      .goal = backend.is_emulator() ? launches::Goal::compare : launches::Goal::compare_on_gpu,
      .seed = options.seed,
      .check_races = !options.no_races,
      .flag_schedules = options.flag_schedules,
      .code = backend.is_emulator() ? executed_code(options, workspace) : ExecutedCode::ptx,
      .tolerance = tolerance_of(options, workspace),
      .stated_steps = steps_of_round * std::min(loop_limit_of(options, workspace), largest_limit),
      .writes_cases = !options.case_file.empty()};
}

LaunchOptions launch_options(const RunOptions& options, const Backend& backend, const Plan& plan,
                             const Workspace& workspace) {
  return {.arguments = options.arguments,
          .timeout = std::chrono::seconds(workspace.request.timeout_seconds),
          .emulated = backend.is_emulator(),
          .orders = {.capability = emulated_capability(backend, plan, workspace),
                     .seed = options.seed,
                     .check_races = !options.no_races,
                     .flag_schedules = options.flag_schedules,
                     .loop_limit = loop_limit_of(options, workspace),
                     .system_folders = library_folders(plan),
                     .code = executed_code(options, workspace),
                     .tools = backend.is_emulator()
                                  ? ready_made_tools(executed_code(options, workspace), workspace)
                                  : CodeToolPaths{}},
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
  for (auto& launch : report.launches) {
    for (auto& range : launch.unreached) {
      range.first.file = shown_path(range.first.file);
    }
  }
  for (auto& limit : report.not_checked) {
    if (limit.kind() == Limit::Kind::other) {
      limit = with_shown_paths(limit.text());
    }
  }
  for (auto& failure : report.failures) {
    failure.message = with_shown_paths(failure.message);
  }
  policy::apply_policy(scope_of(workspace, {}), report);
  merge_alike_failures(report.findings);
  // `run` has yet to add the error for a program that fails by itself.
  const bool will_fail = report.command == Subcommand::run && !report.cases.empty() &&
                         report.cases.front().verdict == CaseVerdict::failed;
  if (!will_fail && !has_error(report.findings)) {
    report_what_accepted_findings_hide(report);
  }
  for (auto& finding : report.findings) {
    finding.message = with_shown_paths(finding.message);
    if (finding.rule == Rule::needs_gpu && finding.severity != Severity::note) {
      report.failures.push_back({finding.source, finding.variant,
                                 fmt::format("{} needs a GPU to be decided", finding.kernel)});
    }
  }
}

}  // namespace twinptx::pipeline
