// Finds the compile within a command of a compile database. Nothing is expanded or run.
#pragma once

#include <optional>

#include "support/files.h"
#include "toolchain/compiler.h"

namespace twinptx::workspace {

struct DatabaseCommand {
  std::optional<toolchain::Family> family;  // nothing if the compiler's name does not give it away
  fs::path directory;
  Strings words;  // without the compiler and the launchers before it
  fs::path program;
  Strings unexpanded;  // variables and substitutions that may hold flags, and are not in `words`
  bool compiles_again = false;  // a later command of the entry has the same source
};

// Of "mkdir -p o && cd sub && ccache nvcc -c k.cu > log", gives nvcc, sub and "-c k.cu".
DatabaseCommand find_compile(const Strings& words, fs::path directory, const fs::path& source);

// A source, an object or a library.
bool is_compiler_input(const std::string& word);

}  // namespace twinptx::workspace
