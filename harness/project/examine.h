// Pairs the kernels of one built target, measures them and runs the rules.
#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "project/build.h"
#include "project/pairing.h"

namespace twinptx::project {

struct Depth {
  bool rules = true;
  bool names = true;      // find the variables behind local memory
  bool all_sass = false;  // disassemble also the kernels that have nothing to confirm
};

struct Examined {
  std::vector<Pairing> pairings;      // the sides are the compilations; members index cubin.kernels
  std::vector<KernelReport> kernels;  // one for each pairing
  std::vector<Finding> findings;      // with absolute paths
  Strings not_checked;
};

// Only the kernels that --kernel selects.
Examined examine(const Built& built, const Depth& depth, Session& session);

std::vector<PairingCandidate> pairing_candidates(const Compilation& compilation,
                                                 const std::string& unit);

// For a kernel that the sides in `missing` lack.
Finding unpaired_finding(const Strings& present, const Strings& missing);

}  // namespace twinptx::project
