#include "pipeline/diffs/inputs.h"

#include <algorithm>
#include <map>

#include "pipeline/diffs/sides.h"
#include "pipeline/listings.h"
#include "pipeline/targets.h"
#include "support/error.h"

namespace twinptx::pipeline {
namespace {

using PartsByArch = std::map<std::string, std::vector<DiffPart>>;
using PartsByVariant = std::map<std::string, PartsByArch>;

// A diff of PTX does not wait for ptxas, and with no level it is not yet known to need it.
Stage stage_for(std::optional<Level> level) {
  return level.value_or(Level::ptx) == Level::ptx ? Stage::ptx : Stage::cubin;
}

void add_diffs(Report part, const Plan& plan, Report& report) {
  for (auto& diff : part.diffs) {
    for (auto& row : diff.rows) {
      row.location.file = shown_file(row.location.file, plan.variants);
    }
    report.diffs.push_back(std::move(diff));
  }
  append(report.findings, part.findings);
  for (const auto& limit : part.not_checked) {
    add_unique(report.not_checked, limit);
  }
}

DiffSide side_of(const Evaluation& evaluation, const Unit& unit) {
  return {evaluation.variant.name, {{evaluation, unit_name(unit), ""}}};
}

// Every kernel of a file that the base commit lacks is unpaired.
std::vector<Report> diff_new_file(const EvaluatedTarget& target, const Workspace& workspace) {
  std::vector<Report> parts;
  for (const auto& side : target.sides) {
    const DiffSide base{.name = workspace.request.base, .lacks_file = true};
    parts.push_back(diff_sides(base, side_of(side, *target.unit), Level::ptx, workspace));
  }
  return parts;
}

std::vector<Report> diff_target(const EvaluatedTarget& target, std::optional<Level> level,
                                const Workspace& workspace) {
  std::vector<Report> parts;
  for (const auto& [left, right] : sides_to_diff(target.sides, false)) {
    parts.push_back(diff_sides(side_of(target.sides[left], *target.unit),
                               side_of(target.sides[right], *target.unit), level, workspace));
  }
  return parts;
}

// "a/k.cu" of a folder's unit, so that it meets its like in another folder.
std::string name_within(const std::string& input, const Unit& unit) {
  if (!is_folder(input)) {
    return unit.label;
  }
  return path_within(unit.path, real_path(input)).value_or("").string() + unit.label;
}

PartsByVariant evaluate_input(const std::string& input, const Plan& plan, Stage stage,
                              const Workspace& workspace, Report& report) {
  std::vector<EvaluatedTarget> targets(plan.targets.size());
  const auto keep = [&](const EvaluatedTarget& target) { targets[target.index] = target; };
  append(report.failures, evaluate_targets(plan, stage, workspace, keep));
  PartsByVariant parts;
  for (auto& target : targets) {
    for (auto& side : target.sides) {
      auto& list = parts[side.variant.name][target.arch];
      list.push_back({std::move(side), unit_name(*target.unit), name_within(input, *target.unit)});
    }
  }
  return parts;
}

// Two inputs of one architecture each are meant to be compared, even if those differ.
std::vector<std::pair<std::string, std::string>> architecture_pairs(const PartsByArch& left,
                                                                    const PartsByArch& right) {
  if (left.size() == 1 && right.size() == 1) {
    return {{left.begin()->first, right.begin()->first}};
  }
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const auto* side : {&left, &right}) {
    for (const auto& [arch, parts] : *side) {
      add_unique(pairs, std::pair(arch, arch));
    }
  }
  return pairs;
}

Report start_joint_report(const Plan& left, const Plan& right) {
  auto report = start_report(Subcommand::diff, left);
  const auto second = start_report(Subcommand::diff, right);
  append(report.failures, second.failures);
  append(report.not_checked, second.not_checked);
  for (const auto& variant : second.variants) {
    if (std::ranges::count(report.variants, variant.name, &VariantInfo::name) == 0) {
      report.variants.push_back(variant);
    }
  }
  return report;
}

// "k.cu (clang)", "old.cubin for sm_80"
std::string side_name(std::string input, const std::string& variant, const std::string& arch,
                      const std::string& other_arch) {
  if (variant != prebuilt_variant) {
    input += fmt::format(" ({})", variant);
  }
  if (arch != other_arch) {
    input += " for " + arch;
  }
  return input;
}

}  // namespace

Report diff_variants(const Plan& plan, std::optional<Level> level, const Workspace& workspace) {
  if (!std::ranges::all_of(plan.inputs.units, &Unit::is_source) || plan.variants.size() == 1) {
    throw Error("there is only one side to diff")
        .hint("give a second input, or a source with two variants, or --base REVISION");
  }
  std::vector<std::vector<Report>> by_target(plan.targets.size());
  std::vector<std::vector<Finding>> rejections(plan.targets.size());
  const auto failures =
      evaluate_targets(plan, stage_for(level), workspace, [&](const EvaluatedTarget& target) {
        if (has_unit(plan.variants.front(), *target.unit)) {
          by_target[target.index] = diff_target(target, level, workspace);
        } else {
          by_target[target.index] = diff_new_file(target, workspace);
        }
        rejections[target.index] = target.rejections;
      });
  auto report = start_report(Subcommand::diff, plan);
  append(report.failures, failures);
  for (const auto& findings : rejections) {
    for (auto finding : findings) {
      finding.location.file = shown_file(finding.location.file, plan.variants);
      report.findings.push_back(std::move(finding));
    }
  }
  for (auto& parts : by_target) {
    for (auto& part : parts) {
      add_diffs(std::move(part), plan, report);
    }
  }
  return report;
}

Report diff_two_inputs(const std::string& left, const std::string& right,
                       std::optional<Level> level, const Workspace& workspace) {
  const auto left_plan = make_plan({left}, workspace);
  const auto right_plan = make_plan({right}, workspace);
  auto report = start_joint_report(left_plan, right_plan);
  auto lefts = evaluate_input(left, left_plan, stage_for(level), workspace, report);
  auto rights = evaluate_input(right, right_plan, stage_for(level), workspace, report);
  for (auto& [left_variant, left_parts] : lefts) {
    for (auto& [right_variant, right_parts] : rights) {
      const bool is_ready_made =
          left_variant == prebuilt_variant || right_variant == prebuilt_variant;
      if (left_variant != right_variant && !is_ready_made) {
        continue;
      }
      for (const auto& [a, b] : architecture_pairs(left_parts, right_parts)) {
        DiffSide left_side{side_name(left, left_variant, a, b), left_parts[a]};
        DiffSide right_side{side_name(right, right_variant, b, a), right_parts[b]};
        add_diffs(diff_sides(std::move(left_side), std::move(right_side), level, workspace),
                  left_plan, report);
      }
    }
  }
  return report;
}

}  // namespace twinptx::pipeline
