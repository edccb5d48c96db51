// The functions that the driver supplies: vprintf, __assertfail, malloc and free (PTX Writer's
// Guide to Interoperability, "System Calls").
#pragma once

#include <string_view>

#include "emulator/core/code.h"

namespace twinptx::emulator::semantics {

// Empty for any other name. The site becomes that of the reads of strings and arguments.
Action system_call(std::string_view name, const Call& call, Site& site);

}  // namespace twinptx::emulator::semantics
