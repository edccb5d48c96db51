// Pairs the kernels of one evaluated target, measures them and runs the rules. It takes all
// variants at once, since a rule may hold one against another.
#pragma once

#include <string>
#include <vector>

#include "model/findings/builds.h"
#include "model/report.h"
#include "pipeline/pairing.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

struct Depth {
  bool rules = true;
  bool names = true;                  // find the variables behind local memory
  bool all_sass = false;              // disassemble also the kernels that have nothing to confirm
  bool sass_for_missing_ptx = false;  // and those whose facts only their SASS can give
};

struct Examined {
  std::vector<std::vector<Location>> locations;  // of each kernel, under each of its variants
  std::vector<Pairing> pairings;                 // their members index each side's kernels()
  std::vector<KernelReport> kernels;             // one for each pairing
  std::vector<Finding> findings;                 // with absolute paths
  std::vector<KernelDiff> diffs;                 // for a command to add
  Limits not_checked;
};

// Only the kernels that --kernel selects.
Examined examine(const EvaluatedTarget& target, const Depth& depth, const Workspace& workspace);

std::vector<PairingCandidate> pairing_candidates(const Evaluation& evaluation,
                                                 const std::string& unit);

Finding unpaired_finding(findings::UnpairedKernel kernel);

// Of all its kernels, across its sides.
std::vector<Pairing> pairings_of(const EvaluatedTarget& target);

}  // namespace twinptx::pipeline
