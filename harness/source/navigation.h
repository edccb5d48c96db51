// Finds the code around a line that a compiler named, to word and place a finding. It goes by the
// tokens of one file, so the macros of others can mislead it.
#pragma once

#include <optional>
#include <string_view>

#include "source/source_file.h"
#include "support/text.h"

namespace twinptx::source {

// The tokens of every statement that touches the line.
Tokens statement_at(const SourceFile& file, int line);

// The last line of the function that starts on this one.
int function_end(const SourceFile& file, int line);

// Compilers place a function at its opening brace, which may be lines below its name. This is the
// line of its `__global__`, if that can be seen. A kernel that a macro makes stays at the macro's
// use.
std::optional<int> kernel_head(const SourceFile& file, int line);

// The variables and parameters of that type, up to `line` and in the same function.
Strings names_declared_as(const SourceFile& file, std::string_view type, int line);

// Where `name` was last declared with an initializer, up to `line` and in the same function.
std::optional<int> local_declaration(const SourceFile& file, std::string_view name, int line);

}  // namespace twinptx::source
