#include "report/finding_text.h"

#include <map>
#include <set>

namespace twinptx::report {
namespace {

Ink severity_ink(Severity severity) {
  static constexpr std::array<Ink, 3> inks{Ink::cyan, Ink::yellow, Ink::red};
  return inks.at(static_cast<std::size_t>(severity));
}

// "3-5, 9"
std::string line_ranges(const std::vector<int>& lines) {
  Strings ranges;
  for (std::size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    while (last + 1 < lines.size() && lines[last + 1] == lines[last] + 1) {
      ++last;
    }
    ranges.push_back(first == last ? std::to_string(lines[first])
                                   : fmt::format("{}-{}", lines[first], lines[last]));
  }
  return join(ranges, ", ");
}

void write_field(Page& page, std::string_view label, std::string_view text, Ink ink = Ink::plain) {
  if (!text.empty()) {
    page.put(fmt::format("{:>8} ", label), Ink::faint).line(text, ink);
  }
}

std::string variables_text(const Finding& finding) {
  Strings parts;
  for (const auto& slot : finding.slots) {
    const auto& declared = slot.declared;
    const auto place = declared.file == finding.location.file
                           ? fmt::format("line {}", declared.line)
                           : location_text(declared);
    parts.push_back(
        slot.variables.empty()
            ? fmt::format("unexplained ({} B)", slot.bytes)
            : fmt::format("{} ({} B, {})", join(slot.variables, " or "), slot.bytes, place));
  }
  const auto text = join(finding.slots.empty() ? finding.variables : parts, ", ");
  return finding.variables.empty() ? "" : text + (finding.inferred ? " (inferred)" : "");
}

// Wraps after a closing parenthesis, since a frame may hold dozens of variables.
void write_variables(Page& page, const Finding& finding) {
  constexpr std::size_t wrap_width = 90;
  const auto text = variables_text(finding);
  std::string_view label = finding.variables.size() == 1 ? "name" : "names";
  for (std::string_view rest = text; !rest.empty(); label = "") {
    const auto cut =
        rest.size() > wrap_width ? rest.rfind("), ", wrap_width) : std::string_view::npos;
    const auto part = rest.substr(0, cut == std::string_view::npos ? cut : cut + 3);
    write_field(page, label, part);
    rest.remove_prefix(part.size());
  }
}

void write_related(Page& page, const Finding& finding) {
  std::map<std::pair<std::string, std::string>, std::vector<int>> lines;  // by label and file
  for (const auto& [location, labels] : finding.related) {
    for (const auto label : split(labels, ';')) {
      if (!label.ends_with(" declared") &&
          (finding.related.size() > 1 || location != finding.location)) {
        lines[{std::string(trim(label)), location.file}].push_back(location.line);
      }
    }
  }
  for (const auto& [key, numbers] : lines) {
    const auto* word = numbers.size() == 1 ? "line " : "lines ";
    write_field(page, "",
                fmt::format("{} on {}{}", key.first,
                            key.second == finding.location.file ? word : key.second + ":",
                            line_ranges(numbers)));
  }
}

void write_head(Page& page, const std::vector<const Finding*>& same, const ShortNames& names) {
  const auto& finding = *same.front();
  Strings variants;
  Strings archs;
  for (const auto* one : same) {
    add_unique(variants, one->variant);
    add_unique(archs, one->arch);
  }
  const auto place =
      finding.location.file.empty() ? finding.source : location_text(finding.location);
  page.put(place.empty() ? "" : place + ": ", Ink::bold)
      .put(fmt::format("{}: ", severity_name(finding.severity)), severity_ink(finding.severity));
  page.put(finding.message, Ink::bold).line(fmt::format(" [{}]", finding.rule), Ink::faint);
  if (!trim(finding.source_line).empty()) {
    page.put(fmt::format("{:>6} | ", finding.location.line), Ink::faint)
        .line(trim(fit(trim(finding.source_line), 150)));
  }
  Strings where{names.at(finding.kernel),
                variants[0].empty() ? "" : "under " + prose_list(variants),
                archs[0].empty() ? "" : "for " + prose_list(archs),
                finding.loop_depth > 0 ? fmt::format("at loop depth {}", finding.loop_depth) : ""};
  std::erase(where, "");
  write_field(page, finding.kernel.empty() ? "" : "in", join(where, " "));
}

// Unrolled code has the same finding on line after line, which is written once.
Location folded_location(const Finding& finding) {
  return {finding.location.file,
          finding.related.empty() && finding.slots.empty() ? 0 : finding.location.line};
}

void write_other_lines(Page& page, const std::vector<const Finding*>& same) {
  std::set<int> lines;
  for (const auto* one : same) {
    lines.insert(one->location.line);
  }
  lines.erase(same.front()->location.line);
  if (!lines.empty()) {
    write_field(page, "also",
                fmt::format("on line{} {}", lines.size() == 1 ? "" : "s",
                            line_ranges({lines.begin(), lines.end()})));
  }
}

void write_finding(Page& page, const std::vector<const Finding*>& same, const ShortNames& names) {
  const auto& finding = *same.front();
  write_head(page, same, names);
  write_variables(page, finding);
  write_related(page, finding);
  write_other_lines(page, same);
  for (const auto& detail : finding.details) {
    write_field(page, "", detail);
  }
  const auto& others = finding.avoided_by;
  write_field(page, "but",
              others.empty() ? ""
                             : fmt::format("{} {} not do this", prose_list(others),
                                           others.size() == 1 ? "does" : "do"));
  write_field(page, "measured", finding.measured);
  write_field(page, "fix", finding.hint, Ink::green);
  for (const auto& remedy : finding.remedies) {
    write_field(page, "tried", remedy, Ink::green);
  }
  write_field(page, "accepted", finding.accepted, Ink::cyan);
}

}  // namespace

std::string location_text(const Location& location) {
  return location.line > 0 ? fmt::format("{}:{}", location.file, location.line) : location.file;
}

void write_findings(Page& page, const std::vector<const Finding*>& findings,
                    const ShortNames& names, WrittenFindings& written) {
  using Key = std::tuple<std::string, std::string, Location, Severity, std::string, Strings,
                         Strings, Strings>;
  std::map<Key, std::size_t> index;
  std::vector<std::vector<const Finding*>> groups;
  for (const auto* f : findings) {
    const auto [entry, added] =
        index.try_emplace(Key{f->source, f->kernel, folded_location(*f), f->severity, f->message,
                              f->variables, f->details, f->remedies},
                          groups.size());
    groups.resize(groups.size() + (added ? 1 : 0));
    groups[entry->second].push_back(f);
  }
  for (const auto& group : groups) {
    const auto& f = *group.front();
    if (f.location.line == 0 ||
        written.emplace(f.location, f.message, f.variant, f.severity, f.remedies).second) {
      write_finding(page.gap(), group, names);
    } else {
      page.put(fmt::format("  {}: ", location_text(f.location)))
          .put(severity_name(f.severity), severity_ink(f.severity))
          .line(fmt::format(" [{}], as above", f.rule), Ink::faint);
    }
  }
}

}  // namespace twinptx::report
