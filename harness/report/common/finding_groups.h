// Findings that are shown as one, and the lines in which the formats for CI show them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"
#include "report/common/short_names.h"
#include "support/text.h"

namespace twinptx::report {

// Findings that differ only in variant and architecture, or that have one cause in several kernels.
struct FindingGroup {
  std::vector<const Finding*> members;
  Strings variants;
  Strings archs;
  Strings kernels;
  std::vector<const Finding*> symptoms;  // those of its members

  [[nodiscard]] const Finding& first() const { return *members.front(); }
};

// Unrolled code has the same finding on line after line, which can be one group too.
enum class Lines : std::uint8_t { apart, together };

// The finding's location, less its line if others like it on other lines can be shown with it.
Location folded_location(const Finding& finding);

// Worst first. A symptom is in the group of its cause, and makes none of its own.
std::vector<FindingGroup> finding_groups(const Report& report, Lines lines);

// Those on which the group has its finding again, in the file of the first.
std::set<int> other_lines(const FindingGroup& group);

// "copy<int> and 3 more instances"
std::string kernels_text(const FindingGroup& group, const ShortNames& names);

// One for each rule: "narrow-access on lines 27-38: 64-bit global loads where ...".
Strings symptom_texts(const FindingGroup& group);

struct GroupLine {
  enum class Kind : std::uint8_t { verbatim, names, prose };

  Kind kind = Kind::verbatim;
  std::string_view label;  // "Fix"; a verbatim line has none
  std::string text;
};

// The message, then lines for the kernel, the variables, the details and the fix.
std::vector<GroupLine> group_lines(const FindingGroup& group, const ShortNames& names);
std::string group_text(const FindingGroup& group, const ShortNames& names);

}  // namespace twinptx::report
