// Splits a command line into flags, as nvcc or as clang would.
#pragma once

#include <string>
#include <vector>

#include "support/files.h"
#include "toolchain/compiler.h"
#include "toolchain/flags/flag_table.h"

namespace twinptx::toolchain {

struct Flag {
  Family spelling = Family::nvcc;
  const FlagRow* row = nullptr;      // null if the table has none
  std::string name;                  // nvcc's, as it was written, without dashes
  std::string value;                 // one item of a list, unescaped; a path is absolute
  Strings words;                     // as written
  bool is_forwarded = false;         // nvcc was to hand it to the host compiler, in GCC's spelling
  bool is_for_preprocessor = false;  // it stood behind -Wp or -Xpreprocessor
};

using Flags = std::vector<Flag>;

// Response files are expanded. A command line for clang may also hold nvcc's longer flags, which
// clang itself would misread: -use_fast_math as -u se_fast_math.
Flags parse_flags(const Strings& words, Family spelling, const fs::path& directory);

// The flags as they were written.
Strings flag_words(const Flags& flags);

}  // namespace twinptx::toolchain
