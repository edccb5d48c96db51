#include "report/common/finding_groups.h"

#include <cassert>
#include <map>

#include "model/symbol_name.h"
#include "report/common/costs.h"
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

// Instances of a template may differ in the figures of their messages.
std::string group_key(const Finding& finding, Lines lines) {
  if (!finding.group.empty()) {
    const auto reference = finding.rule == Rule::slowdown ? name_of(finding.cause) : "";
    return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", finding.group, name_of(finding.rule),
                       name_of(finding.severity), reference, finding.accepted,
                       join(finding.remedies, "\n"));
  }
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
  add_unique(group.kernels, finding.kernel);
}

auto cause_key(const Finding& finding) {
  using View = std::string_view;
  return std::tuple<View, View, View, View, View>(finding.group, finding.kernel, finding.source,
                                                  finding.arch, finding.variant);
}

// A slowdown says its ratio first, and then repeats its cause.
std::string symptom_text(const Finding& symptom, const std::set<int>& lines, const Finding& cause) {
  if (symptom.rule == Rule::slowdown) {
    return fmt::format("slowdown: {}", before(symptom.message, ": "));
  }
  const auto place = lines.empty() ? "" : " on " + lines_text({lines.begin(), lines.end()});
  const bool is_quoted = cause.message.ends_with(symptom.message);
  return fmt::format("{}{}{}", name_of(symptom.rule), place,
                     is_quoted ? "" : ": " + symptom.message);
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
  std::map<decltype(cause_key({})), std::size_t> causes;
  for (const auto& finding : report.findings) {
    if (finding.is_symptom) {
      continue;
    }
    const auto [entry, is_new] = index.try_emplace(group_key(finding, lines), groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    add_member(groups[entry->second], finding);
    causes.emplace(cause_key(finding), entry->second);
  }
  for (const auto& finding : report.findings) {
    if (const auto cause = causes.find(cause_key(finding));
        finding.is_symptom && cause != causes.end()) {
      groups[cause->second].symptoms.push_back(&finding);
    } else if (finding.is_symptom) {
      add_member(groups.emplace_back(), finding);
    }
  }
  std::ranges::stable_sort(groups, is_worse, &FindingGroup::first);
  return groups;
}

std::set<int> other_lines(const FindingGroup& group) {
  const auto& first = group.first();
  std::set<int> lines;
  for (const auto* findings : {&group.members, &group.symptoms}) {
    for (const auto* finding : *findings) {
      if (finding->rule == first.rule && finding->location.file == first.location.file) {
        lines.insert(finding->location.line);
      }
    }
  }
  lines.erase(first.location.line);
  return lines;
}

std::string kernels_text(const FindingGroup& group, const ShortNames& names) {
  const auto& first = names.at(group.first().kernel);
  if (group.kernels.size() < 2) {
    return first;
  }
  const auto is_instance = [&](const std::string& kernel) {
    return unqualified_name(kernel) == unqualified_name(group.first().kernel);
  };
  const auto* noun =
      std::ranges::all_of(group.kernels, is_instance) ? "more instance" : "more kernel";
  return fmt::format("{} and {}", first,
                     group.kernels.size() == 2 ? names.at(group.kernels[1])
                                               : count_of(std::ssize(group.kernels) - 1, noun));
}

Strings symptom_texts(const FindingGroup& group) {
  const auto& cause = group.first();
  const auto kind_of = [](const Finding& finding) {
    return std::pair(name_of(finding.rule),
                     finding.rule == Rule::slowdown ? name_of(finding.cause) : "");
  };
  std::set seen{kind_of(cause)};
  Strings texts;
  for (const auto* symptom : group.symptoms) {
    if (!seen.insert(kind_of(*symptom)).second) {
      continue;
    }
    std::set<int> lines;
    for (const auto* other : group.symptoms) {
      if (other->rule == symptom->rule && other->location.line > 0 &&
          other->location.file == cause.location.file) {
        lines.insert(other->location.line);
      }
    }
    texts.push_back(symptom_text(*symptom, lines, cause));
    // Only this one says how to accept the change.
    if (symptom->rule == Rule::golden && !symptom->hint.empty()) {
      texts.back() += "; " + symptom->hint;
    }
  }
  return texts;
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
  add_lines(lines, Kind::verbatim, "", message_with_cost(finding));
  add(Kind::names, "In", kernels_text(group, names));
  add(Kind::prose, "Under",
      prose_list(group.variants) + prefixed(" for ", prose_list(group.archs)));
  add(Kind::names, finding.inferred ? "Names (inferred)" : "Names", join(finding.variables, ", "));
  add(Kind::prose, "Also on lines", join(other_lines(group), ", "));
  add(Kind::prose, "Related", related_text(finding));
  for (const auto& detail : finding.details) {
    add_lines(lines, Kind::verbatim, "", detail);
  }
  for (const auto& text : symptom_texts(group)) {
    add(Kind::prose, "Symptom", text);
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
