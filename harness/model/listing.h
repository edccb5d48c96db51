// A kernel and its callees as lines of text. PTX and SASS both lower to this, for one differ.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/facts.h"
#include "model/location.h"
#include "model/operation.h"

namespace twinptx {

// One mention of a register or label. Ids count from 0 within a listing.
struct NameUse {
  int id = 0;
  bool written = false;  // a label is written where it stands
  bool is_label = false;
};

struct ListingLine {
  std::string text;
  std::string shape;  // the text less register and label numbers, and spellings that mean the same
  // These two are for counting and showing, and are empty for labels and declarations.
  std::string opcode;     // with its modifiers, as in `shape`: "ld.global.v4.b32"
  std::string operation;  // with only those that tell of its cost: "ld.global.128"
  std::vector<NameUse> names;
  std::optional<Access> access;
  Operation performs;      // only in SASS
  bool readonly = false;   // a load through the non-coherent cache
  bool is_strong = false;  // a SASS access that is volatile, or has a memory order
  bool is_call = false;
  bool synchronizes = false;  // an atomic, a barrier or a fence
  bool guarded = false;
  int location = -1;  // in Listing::locations
  int block = 0;
  int loop_depth = 0;

  [[nodiscard]] bool is_instruction() const { return !opcode.empty(); }
};

struct Listing {
  std::vector<ListingLine> lines;
  std::vector<Location> locations;
  int name_count = 0;
  bool is_sass = false;

  [[nodiscard]] Location location_of(const ListingLine& line) const {
    return line.location < 0 ? Location{} : locations[static_cast<std::size_t>(line.location)];
  }
};

AccessCounts count_accesses(const Listing& listing);

}  // namespace twinptx
