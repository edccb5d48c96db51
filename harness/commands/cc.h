// `twinptx cc`: one source to one object, or objects to one test binary, under one variant.
#pragma once

#include <string>

#include "workspace/workspace.h"

namespace twinptx::commands {

using workspace::Workspace;

struct CcOptions {
  fs::path output;
  fs::path depfile;  // empty for none
};

// Returns what the compiler had to say, and what could not be translated for it.
std::string compile_or_link(const CcOptions& options, const Workspace& workspace);

}  // namespace twinptx::commands
