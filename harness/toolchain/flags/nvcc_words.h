// nvcc's own quoting, which is not a shell's. Its manual is silent; this follows `nvcc --dryrun`.
#pragma once

#include <string_view>

#include "support/text.h"
#include "toolchain/flags/flag_table.h"

namespace twinptx::toolchain {

// nvcc splits at commas outside of double quotes. Except in paths, a backslash escapes the next
// character. Macros and host options keep their quotes.
Strings split_nvcc_list(std::string_view list, const FlagRow& row);

// nvcc 12.6 to 13.2 read an options file in two passes, and give single quotes no meaning.
Strings split_options_file(std::string_view text);

// The words of $NVCC_APPEND_FLAGS. Only double quotes hold one together, and a macro keeps them.
Strings split_nvcc_variable(std::string_view text);

}  // namespace twinptx::toolchain
