// The table of a kernel's facts, as every view shows it: a column for each fact that has a label in
// facts.def, and one for the memory instructions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/report.h"

namespace twinptx::report {

// The label with a capital.
std::string fact_title(Fact fact);

// "192 B", "0", or `unknown`.
std::string fact_text(const KernelFacts& facts, Fact fact, std::string_view unknown);

// Only for code that has no PTX, since which other kernels are disassembled depends on the options.
bool shows_sass(const KernelReport& kernel);
const std::optional<AccessCounts>& shown_accesses(const KernelFacts& facts, bool in_sass);

// In a column's figure, or in the kinds of memory access.
bool variants_differ(const KernelReport& kernel);

// The TWINPTX_OPERATION facts in which the variants differ. They have no column.
std::vector<Fact> differing_operations(const KernelReport& kernel);
// "system_fences: nvcc 0, clang 1"
std::string values_by_variant(const KernelReport& kernel, Fact fact);

}  // namespace twinptx::report
