// What a report holds only for its readers: listings, source text and paths in the repository.
#pragma once

#include <vector>

#include "model/report.h"
#include "project/examine.h"

namespace twinptx::project {

// The PTX and SASS of every examined kernel. Says in `examined.not_checked` if SASS is missing.
std::vector<KernelCode> kernel_code(const Built& built, Examined& examined,
                                    const std::vector<Variant>& variants, Session& session);

// Reads the source around each line that a listing or a finding names, and no other.
void add_excerpts(Report& report, const std::vector<Variant>& variants);

// The last step of every command: the paths within the repository of the files that findings and
// failures name, and excerpts if listings are wanted and the command has read none.
void add_reading_aids(Report& report, const Request& request);

}  // namespace twinptx::project
