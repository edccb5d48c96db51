// What is too slow to fetch for every kernel: disassembly, variable names and source text.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/debug_info.h"
#include "model/listing.h"
#include "pipeline/evaluate.h"
#include "source/source_file.h"

namespace twinptx::pipeline {

// The config's, or the one that find_tool gives. `toolkit` may be null.
std::optional<fs::path> find_nvdisasm(const toolchain::Toolkit* toolkit,
                                      const Workspace& workspace);
std::optional<fs::path> find_nvdisasm(const Evaluation& evaluation, const Workspace& workspace);

// By symbol, for these indices in kernels(). The code is always that of the measured cubin.
// Source lines come from a second ptxas run, and are used only where its code is the same.
std::map<std::string, Listing> fetch_sass(const Evaluation& evaluation,
                                          const std::vector<std::size_t>& kernels, bool with_lines,
                                          const fs::path& nvdisasm, toolchain::Runner& runner);

// Compiles the source again with debug information.
DebugInfo fetch_names(const Evaluation& evaluation, toolchain::Runner& runner);

// The user's own files that the evaluation's line information names, where they exist.
std::vector<fs::path> user_files(const Evaluation& evaluation);

// Adds the text of those.
void read_sources(const Evaluation& evaluation, source::SourceFiles& sources);

}  // namespace twinptx::pipeline
