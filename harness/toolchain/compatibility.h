// Builds with clang what was written for nvcc, by lending it more of nvcc step by step: first the
// compatibility header, then nvcc's predefined macros, and last __NVCC__. The first step that
// builds counts, so a source that clang accepts as it is gives the code of a real clang build.
#pragma once

#include <functional>

#include "toolchain/compile.h"

namespace twinptx::toolchain {

// Further arguments for clang, that bring in the compatibility header.
Strings compat_arguments();

struct CompilerRun {
  Command command;
  Outcome outcome;
  Portability portability;
  // The user's files that a step with nvcc's macros rests on, whichever step read them.
  std::vector<fs::path> files_read;
  std::string hint;  // if it failed
};

using RunCommand = std::function<Outcome(const Command&)>;

// `plain` is the job's clang command, which writes `output`. Other files go beside that.
CompilerRun run_clang(const Command& plain, const fs::path& output, const Job& job,
                      const RunCommand& run);

// clang 22 has __managed__ for HIP only. In CUDA it warns, and goes on without it.
bool ignores_managed(std::string_view messages);

// The headers that run_clang's passes have read, if its output lay in this folder.
std::vector<fs::path> listed_headers(const fs::path& folder);

}  // namespace twinptx::toolchain
