// `twinptx init`: a commented config and the first goldens, in the current folder.
#pragma once

#include "project/request.h"

namespace twinptx::project {

// Writes twinptx.toml from the request, and never over one that exists. With no input it takes the
// compile database in the current folder or in build/, or else the current folder.
void write_first_config(const Request& request);

}  // namespace twinptx::project
