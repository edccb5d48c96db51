// The difference between two texts of a file, by lines. A line keeps its ending.
#pragma once

#include <string_view>

#include "model/fix.h"

namespace twinptx::diff {

// The lines [old_first, old_end) became [new_first, new_end). All count from 0.
struct LineChange {
  int old_first = 0;
  int old_end = 0;
  int new_first = 0;
  int new_end = 0;
};

std::vector<std::string_view> lines_with_endings(std::string_view text);

std::vector<LineChange> line_changes(std::string_view before, std::string_view after);

// With three lines around each change.
std::vector<PatchHunk> patch_hunks(std::string_view before, std::string_view after);

// Both count from 1. A line that is new stands for the old one nearest to it in its change.
int old_line_of(int new_line, const std::vector<LineChange>& changes);

}  // namespace twinptx::diff
