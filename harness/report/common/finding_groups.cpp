#include "report/common/finding_groups.h"

#include <cassert>
#include <map>

#include "report/common/places.h"
#include "report/common/plain_text.h"

namespace twinptx::report {
namespace {

// Such as the other access of a race.
std::string related_text(const Finding& finding) {
  constexpr std::size_t most_named = 4;
  Strings parts;
  for (const auto& related : finding.related) {
    const auto& location = related.location;
    if (location == finding.location) {
      continue;
    }
    const auto label = replace_all(related.label, "; ", " and ");
    if (location.file == finding.location.file) {
      parts.push_back(fmt::format("{} on line {}", label, location.line));
    } else {
      parts.push_back(fmt::format("{} at {}", label, location_text(location)));
    }
  }
  if (const auto count = parts.size(); count > most_named) {
    parts.resize(most_named);
    parts.back() = fmt::format("{} more lines", count - most_named + 1);
  }
  return prose_list(parts);
}

std::string group_key(const Finding& finding, Lines lines) {
  const auto location = lines == Lines::together ? folded_location(finding) : finding.location;
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", name_of(finding.rule),
                     name_of(finding.severity), finding.source, finding.kernel, location.file,
                     location.line, finding.message, join(finding.details, "\n"));
}

void add_member(FindingGroup& group, const Finding& finding) {
  group.members.push_back(&finding);
  if (!finding.variant.empty()) {
    add_unique(group.variants, finding.variant);
  }
  if (!finding.arch.empty()) {
    add_unique(group.archs, finding.arch);
  }
}

// Only the first line of `text` gets the kind and the label.
void add_lines(std::vector<GroupLine>& lines, GroupLine::Kind kind, std::string_view label,
               std::string_view text) {
  const auto first = lines.size();
  for (const auto line : split(text, '\n')) {
    lines.push_back({.text = std::string(line)});
  }
  assert(lines.size() > first);
  lines[first].kind = kind;
  lines[first].label = label;
}

}  // namespace

Location folded_location(const Finding& finding) {
  if (finding.related.empty() && finding.slots.empty()) {
    return {finding.location.file};
  }
  return finding.location;
}

std::vector<FindingGroup> finding_groups(const Report& report, Lines lines) {
  std::map<std::string, std::size_t> index;
  std::vector<FindingGroup> groups;
  for (const auto& finding : report.findings) {
    const auto [entry, is_new] = index.try_emplace(group_key(finding, lines), groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    add_member(groups[entry->second], finding);
  }
  std::ranges::stable_sort(groups, is_worse, &FindingGroup::first);
  return groups;
}

std::set<int> other_lines(const std::vector<const Finding*>& findings) {
  assert(!findings.empty());
  std::set<int> lines;
  for (const auto* finding : findings) {
    lines.insert(finding->location.line);
  }
  lines.erase(findings.front()->location.line);
  return lines;
}

std::vector<GroupLine> group_lines(const FindingGroup& group, const ShortNames& names) {
  using Kind = GroupLine::Kind;
  const auto& finding = group.first();
  std::vector<GroupLine> lines;
  const auto add = [&](Kind kind, std::string_view label, const std::string& text) {
    if (!text.empty()) {
      add_lines(lines, kind, label, text);
    }
  };
  add_lines(lines, Kind::verbatim, "", finding.message);
  add(Kind::names, "In", names.at(finding.kernel));
  add(Kind::prose, "Under",
      prose_list(group.variants) + prefixed(" for ", prose_list(group.archs)));
  add(Kind::names, finding.inferred ? "Names (inferred)" : "Names", join(finding.variables, ", "));
  add(Kind::prose, "Also on lines", join(other_lines(group.members), ", "));
  add(Kind::prose, "Related", related_text(finding));
  for (const auto& detail : finding.details) {
    add_lines(lines, Kind::verbatim, "", detail);
  }
  add(Kind::prose, "Avoided by", prose_list(finding.avoided_by));
  add(Kind::prose, "Measured", finding.measured);
  add(Kind::prose, "Fix", finding.hint);
  add(Kind::prose, "Tried", join(finding.remedies, "; "));
  add(Kind::prose, "Accepted", finding.accepted);
  return lines;
}

std::string group_text(const FindingGroup& group, const ShortNames& names) {
  Strings lines;
  for (const auto& line : group_lines(group, names)) {
    lines.push_back(suffixed(line.label, ": ") + line.text);
  }
  return printable(join(lines, "\n"));
}

}  // namespace twinptx::report
