// Gives the emulator nvdisasm and ptxas. Their results are cached.
#pragma once

#include "model/code_tools.h"
#include "toolchain/compiler.h"

namespace twinptx::toolchain {

// For tools that run inside the program under test, whose libraries are not for its children.
std::unique_ptr<Runner> runner_for_code_tools();

// The first assembler is the toolkit's own, if one is given, and those of the other installed
// toolkits follow. What is not found stays empty.
CodeToolPaths find_code_tools(const Toolkit* toolkit, Runner& runner);

// No tool starts before it is needed. Copies may be used from several threads.
CodeTools make_code_tools(const CodeToolPaths& paths);

}  // namespace twinptx::toolchain
