#include "pipeline/costs/run_reporter.h"

#include "model/selector.h"

namespace twinptx::pipeline {

RunReporter::RunReporter(const AppraisalContext& context, Appraisal& result)
    : context_(context), result_(result), source_lines_(context.variants) {
  if (context.target != nullptr) {
    source_ = unit_name(*context.target->unit);
    arch_ = context.target->arch;
  } else {
    arch_ = workspace::requested_or_default_architectures(context.workspace).front();
  }
}

bool RunReporter::is_base(const std::string& variant) const {
  const auto found = std::ranges::find(context_.variants, variant, &Variant::name);
  return found != context_.variants.end() && found->base;
}

void RunReporter::shorten(Location& location) {
  const auto [shown, is_new] = shown_files_.try_emplace(location.file);
  if (is_new) {
    shown->second = workspace::shown_file(location.file, context_.variants);
  }
  location.file = shown->second;
}

Finding RunReporter::placed(Finding finding, const launches::KernelOutcome& outcome) {
  finding.kernel = outcome.name;
  finding.source = source_;
  finding.arch = arch_;
  if (finding.location.line == 0) {
    finding.location = outcome.location.line > 0 ? outcome.location : Location{source_};
    shorten(finding.location);
  }
  finding.source_line = source_lines_.text_at(finding.location);
  if (is_base(finding.variant)) {
    accept(finding, AcceptedBy::base_commit);
  }
  return finding;
}

void RunReporter::report_run(launches::KernelOutcome& outcome) {
  for (auto& launch : outcome.launches) {
    launch.source = source_;
    launch.arch = arch_;
    for (auto& range : launch.unreached) {
      shorten(range.first);
    }
    result_.launches.push_back(std::move(launch));
  }
  for (auto& finding : outcome.findings) {
    shorten(finding.location);
    for (auto& related : finding.related) {
      shorten(related.location);
    }
    if (finding.rests_on_guess) {
      finding.group = fmt::format("{} {}:{}", name_of(finding.rule), finding.location.file,
                                  finding.location.line);
    }
    if (!finding.rests_on_guess ||
        !context_.request.has_only_facts({outcome.name, source_, arch_, finding.variant})) {
      result_.findings.push_back(placed(std::move(finding), outcome));
    }
  }
  for (const auto& [location, message, hint] : outcome.failures) {
    result_.failures.push_back(
        {.message = fmt::format("{}:{}: the launch of {}: {}", shown_path(location.file),
                                location.line, outcome.name, message),
         .hint = hint});
  }
  report_obstacles(outcome);
}

void RunReporter::report_obstacles(const launches::KernelOutcome& outcome) {
  Strings texts;
  if (!outcome.not_run.empty()) {
    texts.push_back(fmt::format("kernel {} was not run: {}", outcome.name, outcome.not_run));
  }
  for (const auto& work : outcome.work) {
    if (!work.obstacle.empty()) {
      texts.push_back(fmt::format("kernel {} was not run under {}: {}", outcome.name, work.variant,
                                  work.obstacle));
    }
  }
  const auto is_its_name = [&](const std::string& glob) {
    return !glob.ends_with('*') && kernel_matches({glob}, outcome.name);
  };
  const auto& workspace = context_.workspace;
  const bool is_named = context_.request.is_asked_for && has_own_globs(workspace) &&
                        std::ranges::any_of(workspace.request.kernels, is_its_name);
  for (const auto& full_text : texts) {
    const auto text = replace_all(full_text, (fs::current_path() / "").string(), "");
    if (is_named) {
      result_.failures.push_back(
          {source_, "", text, "state a launch that it can run: see docs/launches.md"});
    } else {
      result_.not_checked.emplace_back(fmt::format("{}: {}", source_, text));
    }
  }
}

}  // namespace twinptx::pipeline
