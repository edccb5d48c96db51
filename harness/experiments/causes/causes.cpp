#include "experiments/causes/causes.h"

#include "experiments/causes/inquiry.h"
#include "model/findings/programs.h"
#include "pipeline/programs/link.h"

namespace twinptx::experiments {
namespace {

using launches::Repeats;
using pipeline::RunOptions;

// Empty for the default, which is to look only where there is a reason.
std::optional<bool> sanitize_choice(const RunOptions& options, const Workspace& workspace) {
  return options.sanitize ? options.sanitize : workspace.config.sanitize;
}

std::vector<Variant> variants_of_tree(const Plan& plan) {
  auto variants = plan.variants;
  std::erase_if(variants, [](const Variant& variant) { return variant.base.has_value(); });
  return variants;
}

bool fails_under_only_some(const Finding& finding, const Report& report) {
  const auto* const failed = finding.values.get_if<findings::FailedProgram>();
  return failed != nullptr && failed->alike_builds == 0 && report.command == Subcommand::crosscheck;
}

// A project that has waived a finding, or expects it, gets no new error in its place.
bool is_accepted(const Finding& finding, const RunOptions& options, const Workspace& workspace,
                 const Report& report) {
  Report alone{.command = report.command, .variants = report.variants, .findings = {finding}};
  alone.cases = report.cases;
  alone.launches = report.launches;
  finish_execution_report(options, workspace, alone);
  return std::ranges::none_of(alone.findings, [&](const Finding& judged) {
    return judged.rule == finding.rule && judged.severity >= finding.severity;
  });
}

// Then no compiler has brought it in.
bool races_under_every_variant(const Finding& mismatch, const Plan& plan, const Report& report) {
  return std::ranges::all_of(plan.variants, [&](const Variant& variant) {
    return std::ranges::any_of(report.findings, [&](const Finding& finding) {
      return finding.rule == Rule::data_race && finding.kernel == mismatch.kernel &&
             finding.variant == variant.name;
    });
  });
}

// A commit is meant to change results, and what is wrong at the base is no news.
bool is_symptom(const Finding& finding, const Plan& plan, const Report& report) {
  const auto variant = std::ranges::find(plan.variants, finding.variant, &Variant::name);
  if (finding.severity == Severity::note || (variant != plan.variants.end() && variant->base)) {
    return false;
  }
  if (is_memory_fault(finding)) {
    return true;
  }
  if (finding.cause == Cause::schedule && races_under_every_variant(finding, plan, report)) {
    return false;
  }
  if (!report.launches.empty() && finding.cause == Cause::suspected_miscompile) {
    return true;
  }
  return base_of(plan.variants) == nullptr &&
         (is_open_mismatch(finding) || fails_under_only_some(finding, report));
}

Strings subjects_of(const std::vector<Finding*>& symptoms) {
  Strings subjects;
  for (const auto* symptom : symptoms) {
    if (!symptom->kernel.empty()) {
      add_unique(subjects, symptom->kernel);
    }
  }
  return subjects;
}

// The emulator checks an access against the whole of a shared variable.
bool hides_member_arrays(const Inquiry& inquiry, const Workspace& workspace) {
  return source::shares_struct_with_array(
      read_user_files(inquiry.sources, inquiry.variants.back(), inquiry.stage, workspace));
}

void add_answers(const Inquiry& inquiry, Answers answers, Report& report) {
  append(report.findings, std::move(answers.findings));
  for (const auto& obstacle : answers.obstacles) {
    if (inquiry.takes_all_steps) {
      report.failures.push_back(
          {.message = "could not check " + obstacle,
           .hint = "looking for undefined behaviour takes a clang that builds the sources"});
    } else {
      add_unique(report.not_checked, Limit(obstacle));
    }
  }
}

// The inquiry into one target's launches, less its symptoms.
Inquiry inquiry_into(const Plan& plan, const workspace::Target& target, const Report& report) {
  const auto& unit = plan.unit_of(target);
  Inquiry inquiry{.source = unit_name(unit),
                  .sources = {{unit}, target.arch},
                  .stage = pipeline::Stage::ptx,
                  .variants = variants_of_tree(plan)};
  for (const auto& launch : report.launches) {
    if (launch.source == inquiry.source) {
      add_unique(inquiry.kernels, launch.kernel);
    }
  }
  std::ranges::copy_if(report.findings, std::back_inserter(inquiry.others),
                       [&](const Finding& finding) { return finding.source == inquiry.source; });
  return inquiry;
}

// A variant that has not built the unit took no part in its launches.
bool has_failed(const Inquiry& inquiry, const Report& report) {
  return std::ranges::any_of(report.failures, [&](const Failure& failure) {
    return failure.source == inquiry.source && !failure.variant.empty();
  });
}

std::map<std::string, Repeats> launches_to_repeat(const Inquiry& inquiry, const Report& report) {
  std::map<std::string, Repeats> kernels;
  for (const auto& subject : subjects_of(inquiry.symptoms)) {
    kernels[subject] = Repeats::troubled;
  }
  for (const auto& launch : report.launches) {
    if (launch.source == inquiry.source && inquiry.takes_all_steps) {
      kernels[launch.kernel] = Repeats::all;
    } else if (launch.source == inquiry.source && launch.origin == LaunchOrigin::stated &&
               !inquiry.blind_spots.empty()) {
      kernels[launch.kernel] = Repeats::stated;
    }
  }
  return kernels;
}

bool has_stated_launch(const Inquiry& inquiry, const Report& report) {
  return std::ranges::any_of(report.launches, [&](const LaunchReport& launch) {
    return launch.source == inquiry.source && launch.origin == LaunchOrigin::stated;
  });
}

Answers inquire_into_launches(const Inquiry& inquiry, const Plan& plan,
                              const workspace::Target& target,
                              const launches::LaunchSettings& settings, const Workspace& workspace,
                              const Report& report) {
  auto kernels = launches_to_repeat(inquiry, report);
  if (kernels.empty()) {
    return {};
  }
  workspace.request.progress(0, 1, "looking for undefined behaviour in " + inquiry.source);
  return inquire(inquiry, *rerun_of_launches(plan, target, std::move(kernels), settings, workspace),
                 workspace);
}

}  // namespace

void explain_executable(const Plan& plan, ExecutableKind kind, const RunOptions& options,
                        const LaunchOptions& launch, const Workspace& workspace, Report& report) {
  const auto choice = sanitize_choice(options, workspace);
  // What a GPU runs may be far too large for the emulator.
  if (!choice.value_or(launch.emulated && options.other_schedules > 0)) {
    return;
  }
  Inquiry inquiry{.source = unit_name(plan.inputs.units.at(0)),
                  .sources = {plan.inputs.units, pipeline::planned_architectures(plan).at(0)},
                  .variants = variants_of_tree(plan),
                  .others = report.findings,
                  .kernels = report.launched_kernels,
                  .takes_all_steps = choice.has_value()};
  for (auto& finding : report.findings) {
    if (is_symptom(finding, plan, report) && !is_accepted(finding, options, workspace, report)) {
      inquiry.symptoms.push_back(&finding);
    }
  }
  // An offset that wraps round may land inside such an allocation again.
  if (report.has_huge_allocation) {
    inquiry.blind_spots.push_back(Cause::signed_overflow);
  }
  if (!inquiry.kernels.empty() && hides_member_arrays(inquiry, workspace)) {
    inquiry.blind_spots.push_back(Cause::array_index);
  }
  if (inquiry.symptoms.empty() && inquiry.blind_spots.empty() && !inquiry.takes_all_steps) {
    return;
  }
  workspace.request.progress(0, 1, "looking for undefined behaviour in " + inquiry.source);
  const auto subjects = subjects_of(inquiry.symptoms);
  const auto tolerance = pipeline::tolerance_of(options, workspace);
  const auto rerun = kind == ExecutableKind::cases
                         ? rerun_of_cases(plan, subjects, launch, workspace)
                         : rerun_of_program(plan, subjects, launch, tolerance, workspace);
  add_answers(inquiry, inquire(inquiry, *rerun, workspace), report);
}

void explain_launches(const Plan& plan, std::size_t first_finding, const RunOptions& options,
                      const launches::LaunchSettings& settings, const Workspace& workspace,
                      Report& report) {
  const auto choice = sanitize_choice(options, workspace);
  if (!choice.value_or(true)) {
    return;
  }
  for (const auto& target : plan.targets) {
    auto inquiry = inquiry_into(plan, target, report);
    if (!plan.unit_of(target).is_source()) {
      note_missing_sources(options, workspace, report);
      continue;
    }
    if (inquiry.kernels.empty() || has_failed(inquiry, report)) {
      continue;
    }
    inquiry.takes_all_steps = choice.has_value();
    for (auto& finding : std::span(report.findings).subspan(first_finding)) {
      if (finding.source == inquiry.source && is_symptom(finding, plan, report) &&
          !is_accepted(finding, options, workspace, report)) {
        inquiry.symptoms.push_back(&finding);
      }
    }
    if (has_stated_launch(inquiry, report) && hides_member_arrays(inquiry, workspace)) {
      inquiry.blind_spots.push_back(Cause::array_index);
    }
    add_answers(inquiry, inquire_into_launches(inquiry, plan, target, settings, workspace, report),
                report);
  }
}

void explain_counted_faults(const Plan& plan, const Workspace& workspace, Report& report) {
  if (!workspace.config.sanitize.value_or(true)) {
    return;
  }
  const auto settings = pipeline::launch_settings({}, choose_backend("cpu"), workspace);
  for (const auto& target : plan.targets) {
    std::vector<Finding*> faults;
    for (auto& finding : report.findings) {
      if (is_memory_fault(finding) && finding.severity == Severity::error &&
          finding.source == unit_name(plan.unit_of(target)) && finding.arch == target.arch) {
        faults.push_back(&finding);
      }
    }
    if (faults.empty() || !plan.unit_of(target).is_source()) {
      continue;
    }
    auto inquiry = inquiry_into(plan, target, report);
    inquiry.symptoms = faults;
    inquiry.kernels = subjects_of(faults);
    const auto answers = inquire_into_launches(inquiry, plan, target, settings, workspace, report);
    for (const auto& obstacle : answers.obstacles) {
      add_unique(report.not_checked, Limit(obstacle));
    }
  }
}

void note_missing_sources(const RunOptions& options, const Workspace& workspace, Report& report) {
  if (options.sanitize.value_or(false)) {
    throw Error("--sanitize builds the sources again, and these inputs are built already")
        .hint("give the .cu files");
  }
  if (sanitize_choice(options, workspace).value_or(false)) {
    add_unique(report.not_checked, Limit("undefined behaviour in inputs that are built already"));
  }
}

}  // namespace twinptx::experiments
