// Findings in the manner of compiler diagnostics.
#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "model/finding.h"
#include "report/common/finding_groups.h"
#include "report/terminal/page.h"

namespace twinptx::report {

using WrittenFindings = std::set<std::tuple<Location, std::string, std::string, Severity, Strings>>;

// Findings that differ only in variant, architecture or line are written once.
// One that is in `written`, as for another instance of a template, takes a single line.
void write_findings(Page& page, const std::vector<FindingGroup>& groups, const ShortNames& names,
                    WrittenFindings& written);

// One line, behind a label in the margin. Nothing if `text` is empty.
void write_field(Page& page, std::string_view label, std::string_view text, Ink ink = Ink::plain);

}  // namespace twinptx::report
