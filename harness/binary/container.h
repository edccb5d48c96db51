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
  std::string label;  // tells it from the file's others: "", "#2", "(a.o)" or "(a.o)#2"
  Fatbin code;
};

// Gives the bytes of a thin archive's member, by its path.
using MemberReader = std::function<std::string_view(std::string_view path)>;

// The units view into `bytes`. Throws if the file is of no known kind.
std::vector<EmbeddedUnit> find_device_code(std::string_view bytes,
                                           const MemberReader& read_member = {});

}  // namespace twinptx::binary
