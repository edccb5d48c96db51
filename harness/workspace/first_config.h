// The commented config that `twinptx init` writes.
#pragma once

#include "workspace/request.h"

namespace twinptx::workspace {

// Writes twinptx.toml from the request, and never over one that exists. With no input it takes the
// compile database in the current folder or in build/, or else the current folder.
void write_first_config(const Request& request);

}  // namespace twinptx::workspace
