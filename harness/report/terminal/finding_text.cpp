#include "report/terminal/finding_text.h"

#include <array>
#include <map>
#include <set>

#include "report/common/costs.h"
#include "report/common/places.h"

namespace twinptx::report {
namespace {

Ink severity_ink(Severity severity) {
  static constexpr std::array<Ink, 3> inks{Ink::cyan, Ink::yellow, Ink::red};
  return inks.at(static_cast<std::size_t>(severity));
}

std::string slot_text(const FrameSlot& slot, const Finding& finding) {
  if (slot.variables.empty()) {
    return fmt::format("unexplained ({} B)", slot.bytes);
  }
  auto place = location_text(slot.declared);
  if (slot.declared.file == finding.location.file) {
    place = fmt::format("line {}", slot.declared.line);
  }
  return fmt::format("{} ({} B, {})", join(slot.variables, " or "), slot.bytes, place);
}

std::string variables_text(const Finding& finding) {
  if (finding.variables.empty()) {
    return "";
  }
  Strings parts;
  for (const auto& slot : finding.slots) {
    parts.push_back(slot_text(slot, finding));
  }
  if (parts.empty()) {
    parts = finding.variables;
  }
  auto text = join(parts, ", ");
  if (finding.inferred) {
    text += " (inferred)";
  }
  return text;
}

// Wraps after a closing parenthesis, since a frame may hold dozens of variables.
void write_variables(Page& page, const Finding& finding) {
  constexpr std::size_t wrap_width = 90;
  constexpr std::string_view separator = "), ";
  const auto text = variables_text(finding);
  std::string_view label = finding.variables.size() == 1 ? "name" : "names";
  for (std::string_view rest = text; !rest.empty(); label = "") {
    auto part = rest;
    const auto cut = rest.rfind(separator, wrap_width);
    if (rest.size() > wrap_width && cut != std::string_view::npos) {
      part = rest.substr(0, cut + separator.size());
    }
    write_field(page, label, part);
    rest.remove_prefix(part.size());
  }
}

// Declarations are left out, since the variables have been given with their lines.
void write_related(Page& page, const Finding& finding) {
  if (finding.related.size() == 1 && finding.related[0].location == finding.location) {
    return;
  }
  std::map<std::pair<std::string, std::string>, std::vector<int>> lines;  // by use and file
  for (const auto& related : finding.related) {
    for (const auto& use : uses_of(related)) {
      lines[{use, related.location.file}].push_back(related.location.line);
    }
  }
  for (const auto& [key, numbers] : lines) {
    const auto& [use, file] = key;
    if (file == finding.location.file) {
      write_field(page, "", fmt::format("{} on {}", use, lines_text(numbers)));
    } else {
      write_field(page, "", fmt::format("{} on {}:{}", use, file, line_ranges(numbers)));
    }
  }
}

// "copy<int> under nvcc and clang for sm_90 at loop depth 1"
std::string context_text(const FindingGroup& group, const ShortNames& names) {
  const auto& finding = group.first();
  Strings parts;
  if (const auto kernel = kernels_text(group, names); !kernel.empty()) {
    parts.push_back(kernel);
  }
  if (!finding.variant.empty()) {
    parts.push_back("under " + prose_list(group.variants));
  }
  if (!finding.arch.empty()) {
    parts.push_back("for " + prose_list(group.archs));
  }
  if (finding.loop_depth > 0) {
    parts.push_back(fmt::format("at loop depth {}", finding.loop_depth));
  }
  return join(parts, " ");
}

void write_head(Page& page, const FindingGroup& group, const ShortNames& names) {
  const auto& finding = group.first();
  page.put(suffixed(location_text(place_in_source(finding)), ": "), Ink::bold)
      .put(fmt::format("{}: ", name_of(finding.severity)), severity_ink(finding.severity))
      .put(message_with_cost(finding), Ink::bold)
      .line(fmt::format(" [{}]", name_of(finding.rule)), Ink::faint);
  if (!trim(finding.source_line).empty()) {
    page.put(fmt::format("{:>6} | ", finding.location.line), Ink::faint)
        .line(trim(fit(trim(finding.source_line), 150)));
  }
  write_field(page, finding.kernel.empty() ? "" : "in", context_text(group, names));
}

void write_finding(Page& page, const FindingGroup& group, const ShortNames& names) {
  const auto& finding = group.first();
  write_head(page, group, names);
  write_variables(page, finding);
  write_related(page, finding);
  if (const auto lines = other_lines(group); !lines.empty()) {
    write_field(page, "also", "on " + lines_text({lines.begin(), lines.end()}));
  }
  for (const auto& detail : finding.details) {
    write_field(page, "", detail);
  }
  for (const auto& text : symptom_texts(group)) {
    write_field(page, "symptom", text);
  }
  if (const auto& others = finding.avoided_by; !others.empty()) {
    const auto* verb = others.size() == 1 ? "does" : "do";
    write_field(page, "but", fmt::format("{} {} not do this", prose_list(others), verb));
  }
  write_field(page, "measured", finding.measured);
  write_field(page, "fix", finding.hint, Ink::green);
  for (const auto& remedy : finding.remedies) {
    write_field(page, "tried", remedy, Ink::green);
  }
  write_field(page, "accepted", finding.accepted, Ink::cyan);
}

}  // namespace

void write_field(Page& page, std::string_view label, std::string_view text, Ink ink) {
  if (!text.empty()) {
    page.put(fmt::format("{:>8} ", label), Ink::faint).line(text, ink);
  }
}

void write_findings(Page& page, const std::vector<FindingGroup>& groups, const ShortNames& names,
                    WrittenFindings& written) {
  for (const auto& group : groups) {
    const auto& f = group.first();
    if (f.location.line == 0 || !f.group.empty() ||
        written.emplace(f.location, f.message, f.variant, f.severity, f.remedies).second) {
      write_finding(page.gap(), group, names);
    } else {
      page.put(fmt::format("  {}: ", location_text(f.location)))
          .put(name_of(f.severity), severity_ink(f.severity))
          .line(fmt::format(" [{}], as above", name_of(f.rule)), Ink::faint);
    }
  }
}

}  // namespace twinptx::report
