// The types of a program's kernel parameters and variables, from libclang.
#pragma once

#include <vector>

#include "model/declared_types.h"
#include "toolchain/compile.h"

namespace twinptx::source {

// Parses each job's source with its flags. A source gives nothing if no clang with a libclang is
// installed, or if that finds an error in it. Nor does a name that two sources declare differently.
DeclaredTypes read_declarations(const std::vector<toolchain::Job>& jobs, toolchain::Runner& runner);

// The library that would parse them, if there is one.
std::optional<fs::path> libclang_in_use(toolchain::Runner& runner);

}  // namespace twinptx::source
