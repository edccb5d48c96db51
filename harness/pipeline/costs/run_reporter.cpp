#include "pipeline/costs/run_reporter.h"

#include "pipeline/launches/obstacles.h"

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
  auto [not_checked, failures] =
      obstacles_of(outcome, source_, context_.request.is_asked_for, context_.workspace);
  append(result_.not_checked, std::move(not_checked));
  append(result_.failures, std::move(failures));
}

}  // namespace twinptx::pipeline
