// Which golden each kernel is judged against, found before anything runs, since a golden says which
// launches to run. A kernel that was renamed or moved is judged against the golden that it left.
#pragma once

#include "policy/goldens/coverage.h"
#include "policy/selection.h"

namespace twinptx::policy {

struct Predecessor {
  golden::Key key;
  std::string kernel;

  bool operator<(const Predecessor& other) const {
    return std::pair(key.stem(), kernel) < std::pair(other.key.stem(), other.kernel);
  }
};

struct Lineage {
  std::map<Place, golden::KeptWork> work;
  std::set<Place> with_only_facts;  // their golden keeps no work, or they have none beside such
  std::map<Place, Predecessor> predecessors;
  std::set<Predecessor> succeeded;
};

// A golden that cannot be read is left out, for the gate to report.
Lineage trace_lineage(const std::vector<Snapshot>& snapshots, const Coverage& coverage);

// The golden at `key`, as the snapshot is to be judged against it: with the entries that its
// kernels have left in others, under their names of today, and without those that others have
// taken.
std::optional<golden::Golden> inherited_golden(const Snapshot& now, const golden::Key& key,
                                               const Lineage& lineage, const Coverage& coverage,
                                               bool with_listings);

// Whether no golden of that variant and architecture is older than costs.
bool has_only_current_goldens(const golden::Key& key, const Coverage& coverage);

}  // namespace twinptx::policy
