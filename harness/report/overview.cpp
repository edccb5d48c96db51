#include "report/overview.h"

#include <algorithm>
#include <map>
#include <set>

#include "report/finding_text.h"
#include "report/json.h"
#include "report/page.h"

namespace twinptx::report {
namespace {

std::int64_t count_severity(const Report& report, Severity severity) {
  return std::ranges::count(report.findings, severity, &Finding::severity);
}

std::string subjects_text(const Report& report) {
  Strings parts;
  const auto add = [&](std::int64_t count, std::string_view noun) {
    if (count > 0) {
      parts.push_back(count_of(count, noun));
    }
  };
  add(std::ssize(report.kernels), "kernel");
  add(report.kernels.empty() ? std::ssize(report.diffs) : 0, "kernel pair");
  add(std::ssize(report.cases), "case");
  add(std::ssize(report.timings), "timing");
  return parts.empty() ? "0 kernels" : join(parts, ", ");
}

// Such as the other access of a race.
std::string related_text(const Finding& finding) {
  constexpr std::size_t most_named = 4;
  Strings parts;
  for (const auto& [location, labels] : finding.related) {
    const auto label = replace_all(labels, "; ", " and ");
    if (location != finding.location) {
      parts.push_back(location.file == finding.location.file
                          ? fmt::format("{} on line {}", label, location.line)
                          : fmt::format("{} at {}", label, location_text(location)));
    }
  }
  if (const auto count = parts.size(); count > most_named) {
    parts.resize(most_named);
    parts.back() = fmt::format("{} more lines", count - most_named + 1);
  }
  return prose_list(parts);
}

std::set<int> other_lines(const FindingGroup& group) {
  std::set<int> lines;
  for (const auto* member : group.members) {
    lines.insert(member->location.line);
  }
  lines.erase(group.first().location.line);
  return lines;
}

}  // namespace

std::string_view outcome_word(const Report& report) {
  if (!report.failures.empty()) {
    return "INCOMPLETE";
  }
  if (count_severity(report, Severity::error) > 0) {
    return "FAILED";
  }
  return report.command == "diff" ? "DONE" : "PASSED";
}

std::string severities_text(const Report& report) {
  return fmt::format("{}, {}, {}", count_of(count_severity(report, Severity::error), "error"),
                     count_of(count_severity(report, Severity::warning), "warning"),
                     count_of(count_severity(report, Severity::note), "note"));
}

std::string totals_text(const Report& report) {
  const auto unchecked = std::ssize(report.failures) + std::ssize(limits_of(report));
  return fmt::format(
      "{}; {}{}", subjects_text(report), severities_text(report),
      unchecked > 0 ? fmt::format("; {} not checked", count_of(unchecked, "part")) : "");
}

std::vector<FindingGroup> finding_groups(const Report& report, Lines lines) {
  std::map<std::string, std::size_t> index;
  std::vector<FindingGroup> groups;
  for (const auto& f : report.findings) {
    const bool folds = lines == Lines::together && f.related.empty() && f.slots.empty();
    const auto key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", f.rule,
                                 severity_name(f.severity), f.source, f.kernel, f.location.file,
                                 folds ? 0 : f.location.line, f.message, join(f.details, "\n"));
    const auto at = index.try_emplace(key, groups.size()).first->second;
    auto& group = at == groups.size() ? groups.emplace_back() : groups[at];
    group.members.push_back(&f);
    add_unique(group.variants, f.variant);
    add_unique(group.archs, f.arch);
    std::erase(group.variants, "");
    std::erase(group.archs, "");
  }
  std::ranges::stable_sort(groups, is_worse, &FindingGroup::first);
  return groups;
}

Location place_in_source(const Finding& finding) {
  return finding.location.file.empty() ? Location{finding.source} : finding.location;
}

std::string group_text(const FindingGroup& group, const ShortNames& names) {
  const auto& finding = group.first();
  Strings lines{finding.message};
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) {
      lines.push_back(fmt::format("{}: {}", label, text));
    }
  };
  add("In", names.at(finding.kernel));
  add("Under",
      prose_list(group.variants) + (group.archs.empty() ? "" : " for " + prose_list(group.archs)));
  add(finding.inferred ? "Names (inferred)" : "Names", join(finding.variables, ", "));
  add("Also on lines", join(other_lines(group), ", "));
  add("Related", related_text(finding));
  append(lines, finding.details);
  add("Avoided by", prose_list(finding.avoided_by));
  add("Measured", finding.measured);
  add("Fix", finding.hint);
  add("Tried", join(finding.remedies, "; "));
  add("Accepted", finding.accepted);
  return printable(join(lines, "\n"));
}

std::string failure_text(const Failure& failure) {
  const auto variant = failure.variant.empty() ? "" : " under " + failure.variant;
  return printable(
      fmt::format("{}{}{}", failure.source.empty() ? "" : failure.source + variant + ": ",
                  failure.message, failure.hint.empty() ? "" : "\nhint: " + failure.hint));
}

std::string case_text(const CaseResult& result) {
  return result.verdict + (result.approximations.empty()
                               ? ""
                               : ", approximating " + prose_list(result.approximations));
}

bool has_passed(const CaseResult& result) {
  return is_one_of(result.verdict, {"equal", "within-tolerance", "finished"});
}

bool is_undecided(const CaseResult& result) {
  return !has_passed(result) && !is_one_of(result.verdict, {"mismatch", "failed", "faulted"});
}

Strings limits_of(const Report& report) {
  Strings limits(report.not_checked.begin(), report.not_checked.end());
  const auto names = short_names(report);
  for (const auto& kernel : report.kernels) {
    for (const auto& [variant, facts] : kernel.variants) {
      if (!facts.incomplete.empty()) {
        limits.push_back(fmt::format("part of {} under {} for {}: {}", names.at(kernel.name),
                                     variant, kernel.arch, facts.incomplete));
      }
    }
  }
  // A failure may well be the same gap, and is not counted twice.
  for (const auto& result : report.cases) {
    const auto tells_why = [&](const std::string& limit) {
      return limit.starts_with(fmt::format("case {} ", result.name));
    };
    if (is_undecided(result) && report.failures.empty() &&
        std::ranges::none_of(report.not_checked, tells_why)) {
      limits.push_back(fmt::format("case {}: {}", result.name, result.verdict));
    }
  }
  for (const auto& timing : report.timings) {
    for (const auto& own : timing.variants) {
      if (own.verdict == "too-noisy") {
        limits.push_back(fmt::format("the time of {}: {} under {}, which was too noisy to tell",
                                     timing.case_name, timing.name, own.variant));
      }
    }
  }
  return limits;
}

std::string repository_path(const Report& report, const std::string& file) {
  const auto found = report.repository_paths.find(file);
  return valid_utf8(found == report.repository_paths.end() ? file : found->second);
}

std::string without_unit_label(std::string_view source) {
  if (const auto mark = source.rfind('#');
      mark != std::string_view::npos && parse_integer(source.substr(mark + 1))) {
    source = source.substr(0, mark);
  }
  const auto member = source.ends_with(')') ? source.rfind(".a(") : std::string_view::npos;
  return std::string(member == std::string_view::npos ? source : source.substr(0, member + 2));
}

std::string printable(std::string_view text) {
  Page page(false);
  page.block(valid_utf8(text), "");
  auto shown = std::move(page).finish();
  shown.resize(shown.empty() ? 0 : shown.size() - 1);
  return shown;
}

std::string clipped(std::string_view text, std::size_t width) {
  const auto line = replace_all(printable(text), "\n", " ");
  return text_width(line) > width ? fit(line, width) : line;
}

}  // namespace twinptx::report
