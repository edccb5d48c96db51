// Where the statement or function at a line may start and end, as far as tokens tell.
//
// Which arms of an #if are compiled, and which definition of a macro holds, depends on the build.
// So the scan forks at each choice and follows all paths at once, as a nondeterministic automaton
// does. A path remembers its choices, and makes the same one when a condition comes up again.
#pragma once

#include <compare>
#include <set>

#include "source/macros.h"
#include "source/source_file.h"

namespace twinptx::source {

// The statement on one path.
struct Reading {
  int first_line = 0;
  int last_line = 0;  // of its head alone, if its end was not found
  int next_line = 0;  // of the code that follows on this path
  bool has_end = true;

  auto operator<=>(const Reading&) const = default;
};

// Of the statement or function that starts on this line, or else below it. None if no code follows.
std::set<Reading> find_readings(const SourceFile& file, int line, Macros& macros);

// They need not be equal. One range of lines serves them all if, on each path, what that range
// holds beyond the statement is not compiled.
bool readings_agree(const std::set<Reading>& readings);

}  // namespace twinptx::source
