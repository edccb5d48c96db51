// What goldens keep of a survey.
#pragma once

#include <vector>

#include "pipeline/examine.h"
#include "policy/goldens/coverage.h"

namespace twinptx::pipeline {

// Of a source that is built several times, gives each build the label of the golden with its flags.
void label_builds_like_goldens(const fs::path& given_folder, Plan& plan,
                               const Workspace& workspace);

// Collects a snapshot of each side of each target.
class SnapshotRecorder {
 public:
  // `folder` is that of --golden; empty for the config's, or else ptx-golden. The plan has targets.
  SnapshotRecorder(const fs::path& folder, const Plan& plan, const Workspace& workspace);

  // May be called from several threads, for different targets.
  void record(const EvaluatedTarget& target, Examined& examined);

  // Throws if two snapshots would share a golden.
  policy::Snapshots finish() &&;

 private:
  policy::Coverage coverage_;
  std::vector<std::vector<policy::Snapshot>> by_target_;
};

}  // namespace twinptx::pipeline
