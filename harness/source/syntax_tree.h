// The true extents of a file's statements and declarations, from libclang.
#pragma once

#include <vector>

#include "source/extent.h"
#include "toolchain/compile.h"

namespace twinptx::source {

// Parses the job's source with the job's flags, whichever compiler those are for, and gives the
// nodes that lie in `file`: the source itself, or a header. There are none if no clang with a
// libclang is installed, or if it finds an error in `file`. Results are cached.
std::vector<SyntaxNode> parse_syntax_nodes(const fs::path& file, const toolchain::Job& job,
                                           toolchain::Runner& runner);

}  // namespace twinptx::source
