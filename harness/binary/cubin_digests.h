// Digests that tell whether the machine code in a cubin has changed, with no disassembler.
//
// They leave out what depends on the folder of the build: the text of string literals, which holds
// __FILE__, the hashes in private symbols' names, and debug information.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace twinptx::binary {

struct CubinDigests {
  // By symbol: a kernel's code, constants and attributes, and what the linker is to fill in there.
  std::map<std::string_view, std::string> kernels;
  // The variables and separate functions, any of which any kernel may reach.
  std::string shared;
};

// The result views `bytes`.
CubinDigests digest_cubin(std::string_view bytes);

}  // namespace twinptx::binary
