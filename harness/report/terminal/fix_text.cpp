#include "report/terminal/fix_text.h"

#include "report/common/finding_groups.h"
#include "report/common/places.h"
#include "report/terminal/finding_text.h"

namespace twinptx::report {
namespace {

void write_fix(Page& page, const Fix& fix) {
  page.gap().put(location_text(fix.location) + ": ", Ink::bold);
  if (fix.patches.empty()) {
    page.put("no patch", Ink::yellow);
  } else {
    page.put(fix.is_unsafe ? "unsafe patch: " : "patch: ", Ink::green).put(fix.title);
  }
  page.line(fmt::format(" [{}]", name_of(fix.rule)), Ink::faint);
  if (!fix.kernels.empty()) {
    const auto more = fix.kernels.size() - 1;
    write_field(page, "in",
                clipped(fix.kernels[0], 120) + (more > 0 ? fmt::format(" and {} more", more) : ""));
  }
  write_field(page, "trial", fix.evidence);
  for (const auto& text : fix.in_vain) {
    write_field(page, "in vain", text);
  }
  if (fix.patches.empty() && fix.in_vain.empty()) {
    write_field(page, "", "no rewrite fits this code");
  }
  for (const auto& flag : fix.flags) {
    write_field(page, "flag", flag);
  }
}

Ink ink_of(std::string_view line) {
  if (line.starts_with('+')) {
    return Ink::green;
  }
  return line.starts_with('-') ? Ink::red : Ink::plain;
}

std::vector<FindingGroup> remaining_errors(const Report& report) {
  auto groups = finding_groups(report, Lines::together);
  std::erase_if(
      groups, [](const FindingGroup& group) { return group.first().severity != Severity::error; });
  return groups;
}

}  // namespace

void write_suggested_fixes(Page& page, const Report& report) {
  for (const auto& fix : report.fixes) {
    write_fix(page, fix);
    const auto patch = patch_text(fix.patches);
    for (const auto line : split_lines(patch)) {
      page.line(line, ink_of(line));
    }
  }
}

void write_fixes_and_errors(Page& page, const Report& report) {
  for (const auto& fix : report.fixes) {
    write_fix(page, fix);
  }
  page.gap();
  for (const auto& group : remaining_errors(report)) {
    const auto& finding = group.first();
    page.put("remains: ", Ink::red)
        .line(fmt::format("{}: {} [{}]", location_text(place_in_source(finding)), finding.message,
                          name_of(finding.rule)));
  }
}

std::string fix_totals_text(const Report& report) {
  const auto patches =
      std::ranges::count_if(report.fixes, [](const Fix& fix) { return !fix.patches.empty(); });
  const auto errors = std::ssize(remaining_errors(report));
  return fmt::format("{} {}; {} {}", patches, patches == 1 ? "patch" : "patches",
                     count_of(errors, "error"), errors == 1 ? "remains" : "remain");
}

}  // namespace twinptx::report
