// Names for the translation units of a ready-made file, which stay when others are added, removed
// or reordered:
//
//   k.o                  the file's only unit
//   libk.a(scan.o)       the only unit of an archive's member
//   libk.so(scan)        one of several, by its source, scan.cu
//   libk.so(scan_rows)   by its first kernel, where the source is unknown or is that of another too
//   libk.so(scan_rows)#2 the second of several that nothing tells apart
#pragma once

#include <string>
#include <vector>

#include "binary/container.h"

namespace twinptx::workspace {

struct MemberLabel {
  std::string label;
  std::string by_position;  // "#2" or "(a.o)#2", as configs may have it; empty for an only unit
};

// One for each unit. Those of one member must be adjacent.
std::vector<MemberLabel> label_members(const std::vector<binary::EmbeddedUnit>& units);

}  // namespace twinptx::workspace
