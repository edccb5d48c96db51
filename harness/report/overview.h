// What every format says of a report: its outcome, its findings, and what was not checked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"
#include "report/short_names.h"
#include "support/text.h"

namespace twinptx::report {

// "INCOMPLETE" if anything failed to run, else "FAILED" or "PASSED"; "DONE" for a diff.
std::string_view outcome_word(const Report& report);

// "1 error, 0 warnings, 2 notes"
std::string severities_text(const Report& report);

// "12 kernels; 1 error, 0 warnings, 2 notes; 1 part not checked"
std::string totals_text(const Report& report);

// Findings that differ only in variant and architecture.
struct FindingGroup {
  std::vector<const Finding*> members;
  Strings variants;
  Strings archs;

  [[nodiscard]] const Finding& first() const { return *members.front(); }
};

// Unrolled code has the same finding on line after line, which can be one group too.
enum class Lines : std::uint8_t { apart, together };

// Worst first.
std::vector<FindingGroup> finding_groups(const Report& report, Lines lines);

// The finding's line, or else its source. The file may be empty.
Location place_in_source(const Finding& finding);

// The message, then lines for the kernel, the variables, the details and the fix.
std::string group_text(const FindingGroup& group, const ShortNames& names);

// "k.cu under clang: it does not compile", with any further lines and the hint.
std::string failure_text(const Failure& failure);

// Its verdict, and which opcodes the emulator only approximated.
std::string case_text(const CaseResult& result);

bool has_passed(const CaseResult& result);
// Neither passed nor failed. A verdict that this version does not know counts as such.
bool is_undecided(const CaseResult& result);

// The report's `not_checked`, the kernels whose figures are incomplete, and the cases and timings
// that came to no verdict.
Strings limits_of(const Report& report);

std::string repository_path(const Report& report, const std::string& file);

// The file of a source unit such as "k.cu#2" or "libk.a(k.o)".
std::string without_unit_label(std::string_view source);

// Valid UTF-8 with no control character but the line feed.
std::string printable(std::string_view text);

// One printable line of at most `width` characters.
std::string clipped(std::string_view text, std::size_t width);

}  // namespace twinptx::report
