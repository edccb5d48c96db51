// What a report holds only for its readers: source text, and paths in the repository.
#pragma once

#include <vector>

#include "model/report.h"
#include "workspace/variants.h"

namespace twinptx::pipeline {

// Reads the source around each line that a listing or a finding names, and no other.
void add_excerpts(Report& report, const std::vector<workspace::Variant>& variants);

// The last step of every command: the paths within the repository of the files that findings and
// failures name, and excerpts if listings are wanted and the command has read none.
void add_reading_aids(Report& report, const workspace::Request& request);

}  // namespace twinptx::pipeline
