#include "policy/directives.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/findings/decisions.h"
#include "policy/figures.h"
#include "policy/selection.h"
#include "source/directives.h"
#include "support/error.h"

namespace twinptx::policy {
namespace {

using source::Directive;

// The part of a report that lies in one file, by line.
struct FileContents {
  std::multimap<int, const KernelReport*> kernels;
  // At their own lines, their related ones and their kernel's.
  std::multimap<int, Finding*> findings;
  bool gave_code = true;
};

template <class Item>
std::vector<Item> on_lines(int first, int last, const std::multimap<int, Item>& by_line) {
  std::vector<Item> items;
  for (auto at = by_line.lower_bound(first); at != by_line.end() && at->first <= last; ++at) {
    items.push_back(at->second);
  }
  return items;
}

template <class Item>
std::vector<Item> covered_by(const Directive& directive, const std::multimap<int, Item>& by_line) {
  return on_lines(directive.first_line, directive.last_line, by_line);
}

// One finding stands for lines that have nothing else in common, so each needs its own waiver.
bool lists_separate_lines(const Finding& finding) {
  return finding.rule == Rule::slow_division || finding.cause == Cause::indirect;
}

std::map<std::string, FileContents> contents_by_file(const Scope& scope, Report& report) {
  std::map<std::string, FileContents> files;
  std::map<Place, Location> heads;
  for (const auto& name : scope.files.with_code) {
    files[name];
  }
  for (const auto& kernel : report.kernels) {
    heads[{kernel.name, kernel.source, kernel.arch}] = kernel.location;
    files[kernel.location.file].kernels.emplace(kernel.location.line, &kernel);
  }
  for (const auto& kernel : scope.files.other_definitions) {
    files[kernel.location.file].kernels.emplace(kernel.location.line, &kernel);
  }
  for (auto& finding : report.findings) {
    std::vector places{finding.location, heads[{finding.kernel, finding.source, finding.arch}]};
    // Either end of a race may carry the waiver.
    if (rule_info(finding.rule).origin == RuleOrigin::run_time || lists_separate_lines(finding)) {
      std::ranges::transform(finding.related, std::back_inserter(places), &Related::location);
    }
    for (const auto& [file, line] : places) {
      if (line > 0) {
        files[file].findings.emplace(line, &finding);
      }
    }
  }
  for (const auto& name : scope.files.headers) {
    files.try_emplace(name, FileContents{.gave_code = false});
  }
  files.erase(shown_path(scope.config_file));  // where a broken budget stands
  return files;
}

// What cannot be shown to hold does not hold.
void check_claims(const Directive& assertion, const Location& location, const Place& place,
                  const KernelFacts& facts, const Figures& figures, Report& report,
                  std::vector<Finding>& added) {
  for (const auto& claim : assertion.claims) {
    const auto value = figures.of(claim.fact, place, facts);
    if (!value || *value < claim.least || *value > claim.most) {
      const findings::BrokenAssertion values{claim.text, claim.fact, value};
      added.push_back(finding_at(Rule::assertion, place, location, values));
    } else {
      report_unbounded_stack(claim.fact, place, facts, report);
    }
  }
}

void apply_assertion(const Directive& assertion, const Location& location, const FileContents& file,
                     const Figures& figures, const Scope& scope, Report& report,
                     std::vector<Finding>& added) {
  const auto kernels = covered_by(assertion, file.kernels);
  if (!kernels.empty() && !has_compiler(assertion.compilers, report)) {
    report.remarks.push_back(fmt::format("The assertion at {}:{} is for no compiler of this run.",
                                         location.file, location.line));
  }
  std::set<Place> checked;
  for (const auto* kernel : kernels) {
    for (const auto& [variant, facts] : kernel->variants) {
      const Place place{kernel->name, kernel->source, kernel->arch, variant};
      if (is_built_by(assertion.compilers, variant, report) && !is_of_base(variant, scope) &&
          checked.insert(place).second) {
        check_claims(assertion, location, place, facts, figures, report, added);
      }
    }
  }
  if (!kernels.empty() || report.shard) {
    return;
  }
  if (has_looked_for(Rule::assertion, scope, report)) {
    added.push_back(finding_at(Rule::assertion, {}, location, findings::UnmatchedAssertion{}));
    added.back().severity = Severity::warning;
  } else if (!scope.has_all_kernels && scope.has_globs_of_config && !report.kernels.empty()) {
    report.not_checked.emplace_back(
        fmt::format("the assertion at {}:{}, which is about no kernel that the config selects",
                    location.file, location.line));
  }
}

// Takes the waiver's lines out of the finding. Returns false, and leaves it, if no other is left.
bool narrow_to_other_lines(Finding& finding, const Directive& waiver, const std::string& file) {
  const auto is_waived = [&](const Location& place) {
    return place.file == file && place.line >= waiver.first_line && place.line <= waiver.last_line;
  };
  if (std::ranges::all_of(finding.related, is_waived, &Related::location)) {
    return false;
  }
  std::erase_if(finding.related, [&](const Related& each) { return is_waived(each.location); });
  if (is_waived(finding.location)) {
    finding.location = finding.related.front().location;
    finding.source_line.clear();
  }
  if (finding.rule == Rule::slow_division) {
    finding.bytes = std::ssize(finding.related);
    finding.variables.clear();
  }
  write_sentences(finding);
  return true;
}

void apply_source_waiver(const Directive& waiver, const Location& location,
                         const FileContents& file, const Scope& scope, const Report& report,
                         std::vector<Finding>& added) {
  const auto rule = waiver.rule;
  const bool is_on_kernel = !covered_by(waiver, file.kernels).empty();
  bool is_used = false;
  for (auto* finding : covered_by(waiver, file.findings)) {
    if (finding->rule != rule || !is_built_by(waiver.compilers, finding->variant, report)) {
      continue;
    }
    is_used = true;
    if (is_on_kernel || !lists_separate_lines(*finding) ||
        !narrow_to_other_lines(*finding, waiver, location.file)) {
      accept(*finding, AcceptedBy::waiver, waiver.reason);
    }
  }
  if (!is_used && !report.shard && has_looked_for(rule, scope, report) &&
      has_compiler(waiver.compilers, report)) {
    added.push_back(finding_at(Rule::stale_waiver, {}, location, findings::StaleWaiver{rule}));
  }
}

// Whether it makes a difference that the end of a directive's code is not known.
bool doubt_matters(const Directive& directive, const FileContents& file) {
  if (!directive.farthest_line) {
    return false;
  }
  const int first = directive.last_line + 1;
  if (!directive.is_waiver()) {
    return !on_lines(first, *directive.farthest_line, file.kernels).empty();
  }
  const auto could_be_waived = [&](const Finding* finding) {
    return finding->rule == directive.rule && finding->severity != Severity::note;
  };
  return std::ranges::any_of(on_lines(first, *directive.farthest_line, file.findings),
                             could_be_waived);
}

Limit unknown_extent(const std::string& name, const Directive& directive) {
  return fmt::format(
      "whether the comment at {}:{} reaches below line {}, since a macro or an #if hides where "
      "its code ends, and libclang is missing or could not tell",
      name, directive.line, directive.last_line);
}

// With no text and no directives if it cannot be read.
struct CommentedFile {
  std::string text;
  std::vector<Directive> directives;
};

CommentedFile read_directives(const std::string& name, const UserFiles& files, Report& report) {
  const auto opened = files.paths.find(name);
  const auto path = opened == files.paths.end() ? fs::path(name) : opened->second;
  if (!is_file(path)) {
    return {};
  }
  try {
    const auto build = files.builds.find(name);
    const source::BuildContext unknown;
    const auto& context = build == files.builds.end() ? unknown : *build->second;
    CommentedFile file{read_text(path)};
    file.directives = source::parse_directives(file.text, name, context);
    std::erase_if(file.directives, [](const Directive& each) { return each.launch.has_value(); });
    return file;
  } catch (const Error& error) {
    report.failures.push_back({.message = error.what(), .hint = error.hint()});
    return {};
  }
}

// For a file that no code claims to be from. That may be untrue, through #line or a prefix map.
// Returns whether it seems so.
bool report_renamed_assertions(const std::string& name, const CommentedFile& file, Report& report) {
  const auto is_on_definition = [](const Directive& directive) {
    return directive.has_body && !directive.is_waiver();
  };
  const auto is_of_lost_namesake = [&](const KernelReport& kernel) {
    const fs::path claimed = kernel.location.file;
    return claimed.filename() == fs::path(name).filename() && !is_file(claimed);
  };
  if (std::ranges::any_of(file.directives, is_on_definition) &&
      (source::renames_its_lines(file.text) ||
       std::ranges::any_of(report.kernels, is_of_lost_namesake))) {
    report.not_checked.emplace_back(fmt::format(
        "the assertions in {}, whose code has another file's name through #line or a prefix map",
        name));
    return true;
  }
  return false;
}

void report_stray_assertions(const std::string& name, const CommentedFile& file, Report& report) {
  for (const int line : source::stray_assertions(file.text, file.directives)) {
    report.not_checked.emplace_back(fmt::format(
        "the comment at {}:{}, since an assertion starts its line with `twinptx: assert`", name,
        line));
  }
}

// Code in such a header has no lines of the user's, so nothing can be found for a comment there.
void report_system_assertions(const Scope& scope, Report& report) {
  for (const auto& name : scope.files.system_headers) {
    if (is_file(name) && contains(read_file(name), "twinptx: assert")) {
      report.not_checked.emplace_back(
          fmt::format("the assertions in {}, which -isystem makes a system header", name));
    }
  }
}

void report_assertions_of_cubins(const Scope& scope, Report& report) {
  for (const auto& name : scope.files.behind_cubins) {
    if (is_file(name) && contains(read_file(name), "twinptx: assert")) {
      report.not_checked.emplace_back(
          fmt::format("the assertions in {}, for ready-made code that has no PTX", name));
    }
  }
}

// As when one job builds, and another checks the objects.
void report_absent_sources(Report& report) {
  std::set<std::string> absent;
  for (const auto& kernel : report.kernels) {
    const bool is_ready_made = kernel.variants.front().variant == prebuilt_variant;
    if (is_ready_made && kernel.location.line > 0) {
      absent.insert(kernel.location.file);
    }
  }
  std::erase_if(absent, [](const std::string& file) { return is_file(file); });
  if (!absent.empty()) {
    const auto others = absent.size() > 1 ? fmt::format(" and {} more", absent.size() - 1) : "";
    report.not_checked.emplace_back(
        fmt::format("any assertions in {}{}, which the code names, but which this machine lacks",
                    *absent.begin(), others));
  }
}

}  // namespace

void apply_directives(const Scope& scope, Report& report) {
  if (scope.ran_rules) {
    report_absent_sources(report);
  }
  report_assertions_of_cubins(scope, report);
  report_system_assertions(scope, report);
  const Figures figures(report);
  std::vector<Finding> added;
  for (const auto& [name, file] : contents_by_file(scope, report)) {
    auto commented = read_directives(name, scope.files, report);
    // A file that this run was not given may instantiate a header's template.
    bool may_be_used_elsewhere = !scope.covers_project;
    if (file.gave_code) {
      report_stray_assertions(name, commented, report);
    } else if (report_renamed_assertions(name, commented, report)) {
      may_be_used_elsewhere = true;
    }
    auto& directives = commented.directives;
    // Its functions are not used here, but an assertion on a declaration is never checked at all.
    std::erase_if(directives, [&](const Directive& directive) {
      const bool may_be_kernel = directive.has_body && !directive.is_misplaced;
      return !file.gave_code && ((may_be_kernel && may_be_used_elsewhere) || directive.is_waiver());
    });
    for (const auto& directive : directives) {
      const Location location{name, directive.line};
      if (directive.is_waiver()) {
        apply_source_waiver(directive, location, file, scope, report, added);
      } else {
        apply_assertion(directive, location, file, figures, scope, report, added);
      }
    }
    for (const auto& directive : directives) {
      if (doubt_matters(directive, file)) {
        report.not_checked.push_back(unknown_extent(name, directive));
      }
    }
  }
  append(report.findings, added);
}

}  // namespace twinptx::policy
