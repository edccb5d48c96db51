#include "experiments/fixes/fixer.h"

#include "diff/text_diff.h"
#include "experiments/fixes/formatting.h"
#include "experiments/fixes/own_files.h"
#include "experiments/suggest.h"
#include "pipeline/costs/costs.h"
#include "pipeline/scope.h"
#include "pipeline/survey.h"
#include "policy/weights.h"
#include "workspace/git.h"

namespace twinptx::experiments {
namespace {

// A fix of one cause may open the way for another in its kernel, but not for ever.
constexpr int most_attempts = 3;

std::vector<FilePatch> patches_between(
    const Texts& before, const Texts& after,
    const std::function<std::string(const fs::path&)>& name_of_file) {
  std::vector<FilePatch> patches;
  for (const auto& [file, text] : after) {
    patches.push_back({name_of_file(file), diff::patch_hunks(before.at(file), text)});
  }
  return patches;
}

// Where `git apply` takes the paths of a patch from: the top of the repository, or else the current
// folder. For files outside that, the same from their own folder.
fs::path root_of_patch(const Texts& edited, const Workspace& workspace) {
  const auto holds_all = [&](const fs::path& folder) {
    return std::ranges::all_of(
        edited, [&](const auto& entry) { return path_within(entry.first, folder).has_value(); });
  };
  const auto top_of = [&](const fs::path& folder) {
    return workspace::has_git()
               ? workspace::find_work_tree(folder, *workspace.runner).value_or(folder)
               : folder;
  };
  auto root = top_of(real_path("."));
  if (!holds_all(root)) {
    root = top_of(edited.begin()->first.parent_path());
  }
  while (!holds_all(root)) {
    root = root.parent_path();
  }
  return root;
}

class Fixer {
 public:
  Fixer(const Plan& plan, FixOptions options, const Workspace& workspace)
      : project_(plan, workspace), options_(std::move(options)) {
    auto [report, files, unoptimized] = pipeline::survey(Subcommand::compare, plan, workspace);
    if (const auto request = pipeline::usual_cost_request(workspace)) {
      pipeline::measure_costs(plan, *request, workspace, report);
    }
    const auto scope = pipeline::scope_of(workspace, std::move(files));
    policy::apply_policy(scope, report);
    std::ranges::copy_if(report.findings, std::back_inserter(state_.findings), is_real);
    policy::weigh_findings(scope, report);
    report_ = start_report(Subcommand::fix, plan);
    report_.failures = std::move(report.failures);
    report_.not_checked = std::move(report.not_checked);
    report_.findings = std::move(report.findings);
    for (auto* findings : {&state_.findings, &report_.findings}) {
      for (auto& finding : *findings) {
        change_paths(finding, real_path);
      }
    }
  }

  Report fix_in_turn(bool applies) && {
    std::map<Key, Fix> failed;
    std::map<Key, int> attempts;
    while (const auto problem = next_problem(failed, attempts)) {
      const auto key = key_of(*problem);
      ++attempts[key];
      auto [fix, edited, trial] = seek(*problem);
      if (edited.empty()) {
        failed[key] = std::move(fix);
        continue;
      }
      report_.fixes.push_back(std::move(fix));
      std::erase_if(failed, [&changed = trial.changed_kernels](const auto& entry) {
        return is_in(entry.first.kernel, changed);
      });
      advance(edited);
    }
    for (const auto& problem : open_problems()) {
      if (auto fix = failed.extract(key_of(problem))) {
        add_flags(problem, fix.mapped());
        report_.fixes.push_back(std::move(fix.mapped()));
      }
    }
    for (auto& finding : report_.findings) {
      change_paths(finding, shown_path);
    }
    std::ranges::stable_sort(report_.findings, is_worse);
    if (!state_.edited.empty()) {
      deliver(applies);
    }
    return std::move(report_);
  }

  void fix_each_alone(Report& report) && {
    Findings cured;
    for (const auto& problem : open_problems()) {
      const auto is_shown = [&](const Finding& shown) {
        return shown.severity != Severity::note && shown.rule == problem.first().rule &&
               is_in(shown.kernel, problem.kernels());
      };
      const auto is_cured = [&](const Finding& each) {
        return is_same_finding(each, problem.first());
      };
      if (std::ranges::any_of(report.findings, is_shown) && std::ranges::none_of(cured, is_cured)) {
        auto result = seek(problem);
        append(cured, result.trial.cured);
        report.fixes.push_back(std::move(result.fix));
      }
    }
    for (const auto& limit : report_.not_checked) {
      add_unique(report.not_checked, limit);
    }
  }

 private:
  // It stays the same while other lines of the file change.
  struct Key {
    Rule rule = Rule::none;
    Location location;
    std::string kernel;

    auto operator<=>(const Key&) const = default;
  };

  [[nodiscard]] Location original_location(const Location& location) const {
    return earlier_location(location, project_.texts(), state_.edited);
  }

  [[nodiscard]] Key key_of(const Problem& problem) const {
    const auto& first = problem.first();
    return {first.rule, original_location(first.location), std::ranges::min(problem.kernels())};
  }

  // A waiver says to leave it. So does an expectation, unless the user names that very source.
  std::vector<Problem> open_problems() {
    Findings open;
    for (const auto& finding : state_.findings) {
      const auto is_its_source = [&](const workspace::Unit& unit) {
        return unit_name(unit) == finding.source;
      };
      const auto& units = project_.plan().inputs.units;
      const auto unit = std::ranges::find_if(units, is_its_source);
      const auto has_failed = [&](const Failure& failure) {
        return failure.source == finding.source;
      };
      const bool is_asked_for =
          finding.accepted_by == AcceptedBy::expectation && unit != units.end() && unit->is_named;
      if (unit != units.end() && unit->is_source() &&
          std::ranges::none_of(report_.failures, has_failed) &&
          (finding.severity != Severity::note || is_asked_for)) {
        open.push_back(finding);
      }
    }
    return problems_among(open);
  }

  std::optional<Problem> next_problem(const std::map<Key, Fix>& failed,
                                      std::map<Key, int>& attempts) {
    for (auto& problem : open_problems()) {
      if (const auto key = key_of(problem);
          !failed.contains(key) && attempts[key] < most_attempts) {
        return std::move(problem);
      }
    }
    return std::nullopt;
  }

  SearchResult seek(const Problem& problem) {
    auto result = seek_fix(project_, state_, problem, options_);
    auto& fix = result.fix;
    const auto shown = [&](const Location& location) {
      return Location{shown_path(location.file), original_location(location).line};
    };
    fix.location = shown(fix.location);
    fix.patches = patches_between(project_.texts_with(state_.edited), result.edited, shown_path);
    for (const auto& finding : result.trial.cured) {
      const auto is_listed = [&](const CuredFinding& each) {
        return each.rule == finding.rule && each.kernel == finding.kernel &&
               each.location == shown(finding.location);
      };
      if (std::ranges::none_of(fix.cures, is_listed)) {
        fix.cures.push_back({finding.rule, finding.kernel, shown(finding.location)});
      }
    }
    for (const auto& limit : result.trial.not_checked) {
      add_unique(report_.not_checked, limit);
    }
    for (const auto& [file, text] : result.edited) {
      if (const auto style = style_file_of(file);
          style && !find_clang_format(*style, project_.workspace())) {
        add_unique(report_.not_checked,
                   Limit("the format of the new lines, as no clang-format here reads its style"));
      }
    }
    return result;
  }

  void advance(const Texts& edited) {
    state_.edited = overlaid(state_.edited, edited);
    auto sources = project_.sources_reading(edited);
    std::erase_if(sources, [](const ProjectSource* source) { return !source->is_input; });
    const auto is_outdated = [&](const Finding& finding) {
      return std::ranges::any_of(sources, [&](const ProjectSource* source) {
        return unit_name(source->unit) == finding.source;
      });
    };
    auto [real, weighed] =
        assess(TreeCopy(project_, sources, state_.edited), project_.workspace().request.kernels);
    std::erase_if(state_.findings, is_outdated);
    std::erase_if(report_.findings, is_outdated);
    append(state_.findings, std::move(real));
    append(report_.findings, std::move(weighed));
  }

  void add_flags(const Problem& problem, Fix& fix) {
    const TreeCopy copy(project_, project_.input_named(problem.first().source), state_.edited);
    auto workspace = copy.workspace_for(copy.plan(), problem.kernels());
    workspace.request.suggest = true;
    const Suggester suggester(workspace);
    auto survey = pipeline::survey(Subcommand::compare, copy.plan(), workspace,
                                   std::bind_front(&Suggester::add_remedies, &suggester));
    for (auto& finding : survey.report.findings) {
      copy.restore(finding);
      if (finding.rule != problem.first().rule || finding.kernel != problem.first().kernel ||
          finding.location != problem.first().location) {
        continue;
      }
      for (const auto& remedy : finding.remedies) {
        add_unique(fix.flags, fmt::format("under {}, {}", finding.variant, remedy));
      }
    }
  }

  void deliver(bool applies) {
    const auto root = root_of_patch(state_.edited, project_.workspace());
    report_.patch =
        patch_text(patches_between(project_.texts(), state_.edited, [&](const fs::path& file) {
          return file.lexically_relative(root).string();
        }));
    if (applies) {
      write_edited_files(project_, state_.edited);
      for (const auto& [file, text] : state_.edited) {
        report_.remarks.push_back(fmt::format("Wrote {}.", shown_path(file)));
      }
    } else if (root == real_path(".")) {
      report_.remarks.emplace_back(
          "No file was written: use --apply, or give the patch to `git apply`.");
    } else {
      report_.remarks.push_back(fmt::format(
          "No file was written: use --apply, or give the patch to `git apply` in {}.", root));
    }
  }

  Project project_;
  FixOptions options_;
  State state_;
  Report report_;
};

}  // namespace

Report fix_sources(const Plan& plan, const FixOptions& options, bool applies,
                   const Workspace& workspace) {
  return Fixer(plan, options, workspace).fix_in_turn(applies);
}

void suggest_fixes(const Plan& plan, const Workspace& workspace, Report& report) {
  const auto is_shown = [](const Finding& finding) { return finding.severity != Severity::note; };
  if (!workspace.request.suggest || std::ranges::none_of(report.findings, is_shown)) {
    return;
  }
  if (!pipeline::usual_cost_request(workspace)) {
    report.not_checked.emplace_back("patches for --suggest, whose trial has to run the kernels");
    return;
  }
  auto of_tree = plan;
  std::erase_if(of_tree.variants,
                [](const workspace::Variant& variant) { return variant.base.has_value(); });
  auto plain = workspace;
  plain.request.base.clear();
  plain.request.listings = false;
  try {
    Fixer(of_tree, {}, plain).fix_each_alone(report);
  } catch (const Error& error) {
    report.not_checked.emplace_back(
        fmt::format("patches for --suggest: {}", before(error.what(), "\n")));
  }
}

}  // namespace twinptx::experiments
