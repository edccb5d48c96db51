#include "pipeline/one_sided_source.h"

#include <set>

#include "model/findings/portability.h"
#include "pipeline/programs/link.h"
#include "toolchain/diagnostics.h"

namespace twinptx::pipeline {
namespace {

std::string line_of_file(const Location& location) {
  const auto text = location.line > 0 && is_file(location.file) ? read_text(location.file) : "";
  const auto lines = split_lines(text);
  if (location.line < 1 || std::cmp_greater(location.line, lines.size())) {
    return "";
  }
  return std::string(lines[location.line - 1]);
}

Finding portability_at(const Location& location, Finding finding) {
  finding.rule = Rule::portability;
  finding.location = location;
  finding.source_line = line_of_file(location);
  return make_finding(std::move(finding));
}

// An error in a library's template belongs to the line of the user's that led there.
Location users_place(const toolchain::Diagnostic& error, const Strings& system_folders) {
  const auto is_users = [&](const toolchain::Diagnostic& diagnostic) {
    return std::ranges::none_of(system_folders, [&](const std::string& folder) {
      return path_within(diagnostic.location.file, folder).has_value();
    });
  };
  const auto note = std::ranges::find_if(error.notes, is_users);
  return is_users(error) || note == error.notes.end() ? error.location : note->location;
}

// One for each line. Errors often follow from the first, so a later one counts only if it is of a
// known kind.
std::vector<toolchain::Diagnostic> leading_errors(std::string_view messages) {
  constexpr std::size_t most_listed = 10;
  std::vector<toolchain::Diagnostic> errors;
  std::set<Location> places;
  for (auto& diagnostic : toolchain::parse_diagnostics(messages)) {
    const bool is_known = !findings::portable_spelling(diagnostic.text, "").empty();
    if (diagnostic.is_error && (errors.empty() || is_known) && errors.size() < most_listed &&
        places.insert(diagnostic.location).second) {
      errors.push_back(std::move(diagnostic));
    }
  }
  return errors;
}

std::vector<findings::OneSidedHint> hints_named_by(Evaluation evaluation) {
  evaluation.system_folders = toolchain::system_folders(evaluation.job);
  std::string text;
  for (const auto& file : user_headers(evaluation)) {
    text += is_file(file) ? read_file(file) : "";
  }
  const bool is_clang = evaluation.job.compiler.family == toolchain::Family::clang;
  std::vector<findings::OneSidedHint> named;
  std::ranges::copy_if(
      is_clang ? findings::hints_ignored_by_clang() : findings::hints_ignored_by_nvcc(),
      std::back_inserter(named), [&](const auto& hint) { return contains(text, hint.word); });
  return named;
}

// A warning about a pragma does not say which.
bool warns_of(const toolchain::Diagnostic& warning, const findings::OneSidedHint& hint) {
  return contains(warning.text, hint.warning) &&
         (!hint.spelling.starts_with('#') || contains(line_of_file(warning.location), hint.word));
}

// clang 22 knows the attribute, and writes nothing of it into PTX. Under another name it gets the
// warning that older versions give, which says where it stands.
bool drops_clusters_silently(const toolchain::Job& job,
                             const std::vector<findings::OneSidedHint>& hints,
                             const Workspace& workspace) {
  return std::ranges::count(hints, "__cluster_dims__", &findings::OneSidedHint::word) > 0 &&
         !contains(toolchain::compile_ptx(job, *workspace.runner).output, ".reqnctapercluster");
}

EvaluatedTarget objects_of(const Unit& unit, const Plan& plan, const Workspace& workspace) {
  EvaluatedTarget target{.unit = &unit};
  std::vector<std::pair<const Variant*, Failure>> failures;
  for (const auto& variant : plan.variants) {
    try {
      if (!variant.base) {
        target.sides.push_back(
            evaluate(unit, variant, planned_architectures(plan), Stage::object, workspace));
      }
    } catch (const Error& error) {
      failures.emplace_back(&variant, Failure{unit_name(unit), variant.name, error.what()});
    }
  }
  for (const auto& [variant, failure] : failures) {
    append(target.rejections, rejection_findings(failure, *variant, target.sides));
  }
  return target;
}

}  // namespace

std::vector<Finding> rejection_findings(const Failure& failure, const Variant& variant,
                                        const std::vector<Evaluation>& built) {
  const auto other = std::ranges::find_if(built, [&](const Evaluation& side) {
    return side.variant.compiler.family != variant.compiler.family && !side.variant.base;
  });
  if (variant.base || other == built.end() ||
      toolchain::lacks_header(Error("{}", failure.message))) {
    return {};
  }
  const auto compiler = variant.compiler.label();
  const auto rival = other->variant.compiler.label();
  const auto placed = [&](const toolchain::Diagnostic& error, Cause cause, FindingValues values) {
    auto place = users_place(error, toolchain::system_folders(other->job));
    return portability_at(place.line > 0 ? place : Location{other->job.source},
                          {.source = failure.source,
                           .variant = variant.name,
                           .cause = cause,
                           .values = std::move(values)});
  };
  std::vector<Finding> found;
  for (const auto& error : leading_errors(failure.message)) {
    found.push_back(
        placed(error, Cause::rejected, findings::RejectedSource{compiler, rival, error.text}));
  }
  if (const auto crash = toolchain::find_crash(failure.message); crash && found.empty()) {
    found.push_back(placed(*crash, Cause::compiler_crash,
                           findings::CompilerCrash{compiler, rival, crash->text}));
  }
  return found;
}

std::vector<Finding> ignored_hint_findings(const Evaluation& evaluation, const std::string& source,
                                           const Workspace& workspace) {
  if (evaluation.is_ready_made() || evaluation.variant.base) {
    return {};
  }
  const auto hints = hints_named_by(evaluation);
  if (hints.empty()) {
    return {};
  }
  auto job = evaluation.job;
  job.archs.resize(1);
  if (drops_clusters_silently(job, hints, workspace)) {
    job.options.compiler.emplace_back("-Dcluster_dims=dropped_cluster_dims");
  }
  std::vector<Finding> found;
  std::set<std::pair<Location, std::string_view>> seen;
  for (const auto& warning :
       toolchain::parse_diagnostics(toolchain::compile_warnings(job, *workspace.runner))) {
    for (const auto& hint : hints) {
      if (warns_of(warning, hint) && seen.emplace(warning.location, hint.word).second) {
        found.push_back(portability_at(
            warning.location, {.source = source,
                               .variant = evaluation.variant.name,
                               .cause = Cause::ignored,
                               .values = findings::IgnoredHint{job.compiler.label(), hint}}));
      }
    }
  }
  return found;
}

std::vector<Finding> one_sided_findings(const EvaluatedTarget& target, const Workspace& workspace) {
  auto found = target.rejections;
  for (const auto& side : target.sides) {
    append(found, ignored_hint_findings(side, unit_name(*target.unit), workspace));
  }
  return found;
}

std::vector<Finding> one_sided_findings(const Plan& plan, const Workspace& workspace) {
  std::vector<Finding> found;
  for (const auto& unit : plan.inputs.units) {
    append(found, one_sided_findings(objects_of(unit, plan, workspace), workspace));
  }
  return found;
}

std::string hint_for_build(const Error& error) {
  const auto errors = leading_errors(error.what());
  if (errors.empty() || !error.hint().empty()) {
    return error.hint();
  }
  return findings::portable_spelling(errors[0].text, line_of_file(errors[0].location));
}

}  // namespace twinptx::pipeline
