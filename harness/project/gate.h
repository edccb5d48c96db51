// Holds what was just built against the goldens, or rewrites them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "golden/format.h"
#include "golden/store.h"
#include "model/report.h"

namespace twinptx::project {

// One source for one architecture under one variant, as it is today.
struct Snapshot {
  std::string source;  // as the report shows it
  std::string variant;
  golden::Key key;
  golden::Golden golden;
};

// What a run looked at. A golden within it that has no snapshot is stale.
struct Coverage {
  fs::path folder;                               // of the goldens
  fs::path root;                                 // which their sources are relative to
  std::map<std::string, golden::Shelf> shelves;  // by variant
  Strings archs;
  std::vector<fs::path> scopes;
  Strings kernel_globs;
  bool is_whole_project = false;  // so a source that no longer exists is missed wherever it was
  std::set<fs::path> in_other_shards;  // sources, as goldens name them
};

// Adds `golden` findings, and turns those that the goldens accept into notes. With `exact`, any
// change of a listing is an error too.
void hold_against_goldens(const std::vector<Snapshot>& snapshots, const Coverage& coverage,
                          bool exact, Report& report);

// Returns a line that says what was written and removed.
std::string update_goldens(const std::vector<Snapshot>& snapshots, const Coverage& coverage);

}  // namespace twinptx::project
