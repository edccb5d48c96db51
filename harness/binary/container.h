// Finds the device code in a ready-made file: PTX, a cubin, a fatbin, a host object, archive,
// shared library or executable.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/fatbin.h"

namespace twinptx::binary {

// One translation unit.
struct EmbeddedUnit {
  std::string member;  // of an archive, less its folder; empty in any other file
  std::string source;  // the name of its source, less folder and extension; empty if unknown
  Fatbin code;
};

// Gives the bytes of a thin archive's member, by its path.
using MemberReader = std::function<std::string_view(std::string_view path)>;

// By member, and then in the order of the file. The units view into `bytes`.
// Throws if the file is of no known kind.
std::vector<EmbeddedUnit> find_device_code(std::string_view bytes,
                                           const MemberReader& read_member = {});

}  // namespace twinptx::binary
