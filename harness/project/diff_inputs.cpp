#include "project/diff_inputs.h"

#include <algorithm>
#include <map>

#include "project/build.h"
#include "project/diff_sides.h"
#include "project/listings.h"
#include "project/shown_path.h"
#include "project/survey.h"
#include "support/error.h"

namespace twinptx::project {
namespace {

// A diff of PTX does not wait for ptxas.
Plan make_diff_plan(const Strings& names, std::optional<Level> level, Session& session) {
  auto plan = make_plan(names, session);
  plan.needs_cubins = level && level != Level::ptx;
  return plan;
}

void merge_diffs(Report part, const Plan& plan, Report& report) {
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

Report diff_variants(const Plan& plan, std::optional<Level> level, Session& session) {
  auto report = start_report("diff", plan);
  const auto& units = plan.inputs.units;
  if (!std::ranges::all_of(units, &Unit::is_source) || plan.variants.size() == 1) {
    throw Error("there is only one side to diff")
        .hint("give a second input, or a source with two variants, or --base REVISION");
  }
  std::vector<std::vector<Report>> parts(plan.targets.size());
  append(report.failures, build_targets(plan, session, [&](const Built& built) {
           const auto side = [&](std::size_t at) {
             const auto& compilation = built.compilations[at];
             return DiffSide{compilation->variant.name,
                             {{compilation, unit_name(*built.unit), ""}}};
           };
           const auto pairs = sides_to_diff(built.compilations, false);
           const bool is_new =
               !session.request.base.empty() && !plan.variants[0].base->find(built.unit->path);
           for (std::size_t at = 0; is_new && at < built.compilations.size(); ++at) {
             parts[built.target].push_back(
                 diff_sides({session.request.base}, side(at), Level::ptx, session));
             for (auto& finding : parts[built.target].back().findings) {
               finding.hint = "if the file was renamed, diff it against a copy of the old one";
             }
           }
           for (const auto& [left, right] : is_new ? decltype(pairs){} : pairs) {
             parts[built.target].push_back(diff_sides(side(left), side(right), level, session));
           }
         }));
  for (auto& target : parts) {
    for (auto& part : target) {
      merge_diffs(std::move(part), plan, report);
    }
  }
  return report;
}

// Everything that one input holds, by variant and then by architecture.
using InputCode = std::map<std::string, std::map<std::string, std::vector<DiffPart>>>;

InputCode build_input(const std::string& input, const Plan& plan, Session& session,
                      Report& report) {
  std::vector<Built> all(plan.targets.size());
  append(report.failures,
         build_targets(plan, session, [&](const Built& built) { all[built.target] = built; }));
  InputCode code;
  for (const auto& built : all) {
    for (const auto& compilation : built.compilations) {
      const auto inside =
          is_folder(input) ? path_within(built.unit->path, real_path(input)) : std::nullopt;
      code[compilation->variant.name][built.arch].push_back(
          {compilation, unit_name(*built.unit), inside.value_or("").string() + built.unit->label});
    }
  }
  return code;
}

// Two inputs of one architecture each are meant to be compared, even if those differ.
std::vector<std::pair<std::string, std::string>> architecture_pairs(
    const InputCode::mapped_type& left, const InputCode::mapped_type& right) {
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

Report diff_two_inputs(std::optional<Level> level, Session& session) {
  const auto& names = session.request.inputs;
  if (!session.request.base.empty()) {
    throw Error("--base takes one input, not two");
  }
  const std::array plans{make_diff_plan({names[0]}, level, session),
                         make_diff_plan({names[1]}, level, session)};
  auto report = start_report("diff", plans[0]);
  const auto second = start_report("diff", plans[1]);
  append(report.failures, second.failures);
  append(report.not_checked, second.not_checked);
  std::ranges::copy_if(
      second.variants, std::back_inserter(report.variants), [&](const VariantInfo& variant) {
        return std::ranges::count(report.variants, variant.name, &VariantInfo::name) == 0;
      });
  auto left = build_input(names[0], plans[0], session, report);
  auto right = build_input(names[1], plans[1], session, report);
  const auto side_name = [&](std::size_t at, const std::string& variant, const std::string& arch) {
    return names[at] + (variant == prebuilt_variant ? "" : fmt::format(" ({})", variant)) +
           (arch.empty() ? "" : " for " + arch);
  };
  for (auto& [left_variant, left_code] : left) {
    for (auto& [right_variant, right_code] : right) {
      if (left_variant != right_variant && left_variant != prebuilt_variant &&
          right_variant != prebuilt_variant) {
        continue;
      }
      for (const auto& [a, b] : architecture_pairs(left_code, right_code)) {
        merge_diffs(diff_sides({side_name(0, left_variant, a == b ? "" : a), left_code[a]},
                               {side_name(1, right_variant, a == b ? "" : b), right_code[b]}, level,
                               session),
                    plans[0], report);
      }
    }
  }
  return report;
}

// A compile database and a source of it are one input.
bool are_two_inputs(const Strings& names) {
  const auto is_database = [](const std::string& name) { return database_of(name).has_value(); };
  return names.size() == 2 && (is_database(names[0]) == is_database(names[1]));
}

}  // namespace

Report diff_inputs(std::optional<Level> level, Session& session) {
  const auto& names = session.request.inputs;
  if (names.size() > 2 && !session.is_whole_project) {
    throw Error("diff takes one input or two, not {}", names.size());
  }
  auto report = are_two_inputs(names) && !session.is_whole_project
                    ? diff_two_inputs(level, session)
                    : diff_variants(make_diff_plan(names, level, session), level, session);
  Strings kernels;
  std::ranges::transform(report.diffs, std::back_inserter(kernels), &KernelDiff::kernel);
  std::ranges::transform(report.findings, std::back_inserter(kernels), &Finding::kernel);
  require_kernels(kernels, session, report);
  if (report.diffs.empty() && report.failures.empty() && session.request.base.empty()) {
    report.failures.push_back({.message = "the two sides have no kernel in common",
                               .hint = "kernels pair by name and architecture"});
  }
  return report;
}

}  // namespace twinptx::project
